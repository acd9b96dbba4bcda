//! Installs a preset's pinned version into the data directory, each in a Python environment of its own.
//!
//! Such an environment cannot be moved, so it is built in place. A marker, written last, is what makes it count.

use std::{
    fs::{self, File},
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use super::{find_program, presets};
use crate::{InstallError, config::Package, tail::ending, workspace::create_private_dir};

const MARKER: &str = "werkbank-installed";

/// A scanner in the data directory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Installed {
    pub name: String,
    pub version: String,
    pub program: PathBuf,
    /// False if it was there already.
    pub fresh: bool,
}

/// Installs the named presets with pip, which takes its index and proxy from its usual settings. It blocks.
pub fn install(data_dir: &Path, names: &[impl AsRef<str>]) -> Result<Vec<Installed>, InstallError> {
    let packages: Vec<_> = names.iter().map(|name| pinned(name.as_ref())).collect::<Result<_, _>>()?;
    packages.into_iter().map(|(name, package)| install_one(data_dir, name, package)).collect()
}

fn pinned(wanted: &str) -> Result<(&'static str, &'static Package), InstallError> {
    let all = || presets::all().iter().filter_map(|(name, preset)| Some((name.as_str(), preset.package.as_ref()?)));
    all().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).ok_or_else(|| InstallError::NotInstallable {
        name: wanted.into(),
        known: all().map(|(name, _)| name).collect::<Vec<_>>().join(", "),
    })
}

pub(crate) fn directory(data_dir: &Path) -> PathBuf {
    data_dir.join("scanners")
}

fn environment(data_dir: &Path, name: &str, package: &Package) -> io::Result<PathBuf> {
    Ok(directory(data_dir).canonicalize()?.join(format!("{name}-{}", package.version)))
}

/// The marker holds the environment's path: one that was moved, or whose Python is gone, no longer works.
pub(super) fn installed_program(data_dir: &Path, name: &str, package: &Package) -> Option<PathBuf> {
    let root = environment(data_dir, name, package).ok()?;
    let program = root.join("bin").join(name);
    let in_place = fs::read(root.join(MARKER)).ok()? == root.as_os_str().as_bytes();
    (in_place && root.join("bin/python").exists() && program.exists()).then_some(program)
}

fn install_one(data_dir: &Path, name: &str, package: &Package) -> Result<Installed, InstallError> {
    let failed = |cause| InstallError::Io { path: directory(data_dir), cause };
    create_private_dir(&directory(data_dir)).map_err(failed)?;
    let lock = File::create(directory(data_dir).join(format!(".{name}.lock"))).map_err(failed)?;
    lock.lock().map_err(failed)?;

    let root = environment(data_dir, name, package).map_err(failed)?;
    let fresh = installed_program(data_dir, name, package).is_none();
    if fresh {
        fs::remove_dir_all(&root).ok();
        build(&root, name, package).inspect_err(|_| drop(fs::remove_dir_all(&root)))?;
        fs::write(root.join(MARKER), root.as_os_str().as_bytes()).map_err(failed)?;
    }
    Ok(Installed { name: name.into(), version: package.version.clone(), program: root.join("bin").join(name), fresh })
}

fn build(root: &Path, name: &str, package: &Package) -> Result<(), InstallError> {
    let python = find_program("python3").ok_or_else(|| InstallError::NoPython(name.into()))?;
    let step = |command: &mut Command, advice| {
        let output = match command.stdin(Stdio::null()).current_dir("/").output() {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => [output.stdout, output.stderr].concat(),
            Err(error) => error.to_string().into_bytes(),
        };
        let output = String::from_utf8_lossy(ending(&output, 1500)).trim().to_owned();
        Err(InstallError::Step { name: name.into(), advice, output })
    };
    // `-I` keeps a `venv.py` or `pip.py` on the user's PYTHONPATH from running instead.
    step(
        Command::new(python).args(["-I", "-m", "venv"]).arg(root),
        "Python could not create an environment. On Debian and Ubuntu, install the package python3-venv",
    )?;
    let pip_install = |what: &[&str]| {
        step(
            Command::new(root.join("bin/python"))
                .args([
                    "-I",
                    "-m",
                    "pip",
                    "install",
                    "--quiet",
                    "--no-input",
                    "--no-user",
                    "--disable-pip-version-check",
                ])
                .args(what),
            "pip failed. It needs Python 3.10 or newer and a way to its package index: check the network, or set \
             HTTPS_PROXY or PIP_INDEX_URL",
        )
    };
    let requirement = format!("{}=={}", package.name, package.version);
    match pip_install(&[&requirement]) {
        // The pip that comes with Python 3.11 gives up on dependencies that a newer one resolves, such as semgrep's.
        Err(InstallError::Step { output, .. }) if output.contains("ResolutionImpossible") => {
            pip_install(&["--upgrade", "pip"])?;
            pip_install(&[&requirement])
        }
        outcome => outcome,
    }
}
