//! A directory as it was at the merge base, read from git's objects.
//!
//! A checkout would touch the index or run hooks, and `git archive` leaves out what `.gitattributes` tells it to.

use std::{
    collections::HashMap,
    io::{self, BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, Result, bail, ensure};

use super::{Contents, Scratch, create_file, git, stays_inside};

const DEEPEN: &str = "This clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0` (GitHub) or \
                      `GIT_DEPTH: 0` (GitLab)";

pub(crate) struct Revision {
    pub commit: String,
    pub contents: Contents,
}

impl Revision {
    /// What `current` was at the merge base of `reference` and `HEAD`. A file that has moved since has today's name.
    pub(crate) async fn at_merge_base(current: &Contents, reference: &str, scratch: &Scratch) -> Result<Self> {
        ensure!(!current.is_archive, "--base needs a directory or a file in a git repository, not an archive");
        let only = current.is_one_file().then(|| current.files[0].clone());
        let (directory, reference, root) = (current.root.clone(), reference.to_owned(), scratch.path("base"));
        let read = move || {
            let commit = merge_base(&directory, &reference)?;
            let mut copy = Copy { root, renamed: renames(&directory, &commit)?, only, files: Vec::new() };
            copy.tree(&directory, &commit, Path::new(""))?;
            copy.files.sort();
            Ok(Self { commit, contents: Contents::directory(copy.root, copy.files) })
        };
        tokio::task::spawn_blocking(read).await?
    }
}

fn merge_base(directory: &Path, reference: &str) -> Result<String> {
    let shallow = git::ask(directory, &["rev-parse", "--is-shallow-repository"])
        .with_context(|| format!("--base needs {} to be in a git repository", directory.display()))?
        .line()
        == "true";
    let resolve = |name: &str| {
        git::ask(directory, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")])
    };
    // CI checks out a pull request without a local branch for what it targets.
    let Ok(tip) = resolve(reference).or_else(|_| resolve(&format!("refs/remotes/origin/{reference}"))) else {
        let fix = match (shallow, resolve("HEAD")) {
            (true, _) => format!("{DEEPEN}, and fetch that branch"),
            (false, Ok(_)) => "Fetch it first".into(),
            (false, Err(_)) => "Nothing is committed yet, so scan without --base".into(),
        };
        bail!("--base: this repository has no branch, tag or commit {reference:?}. {fix}");
    };
    let Ok(base) = git::ask(directory, &["merge-base", &tip.line(), "HEAD"]) else {
        let fix = if shallow { DEEPEN } else { "Name a branch that this one started from" };
        bail!("--base: {reference} and HEAD have no commit in common. {fix}");
    };
    Ok(base.line())
}

/// Old names to new ones. With another extension, other scanners would read the file, so that counts as new code.
fn renames(directory: &Path, commit: &str) -> Result<HashMap<PathBuf, PathBuf>> {
    let args = ["diff-index", "--cached", "--relative", "-M", "--diff-filter=R", "--name-status", "-z", commit, "--"];
    let answer = git::ask(directory, &args)?;
    let fields: Vec<_> = answer.fields().map(git::path).collect();
    let moves = fields.as_chunks().0.iter().map(|[_, old, new]| (old.clone(), new.clone()));
    Ok(moves.filter(|(old, new)| old.extension() == new.extension() && !directory.join(old).exists()).collect())
}

struct Copy {
    root: PathBuf,
    renamed: HashMap<PathBuf, PathBuf>,
    only: Option<PathBuf>,
    files: Vec<PathBuf>,
}

impl Copy {
    /// Copies what `commit` has below `directory`, to `prefix` below the root.
    fn tree(&mut self, directory: &Path, commit: &str, prefix: &Path) -> Result<()> {
        let mut blobs = Vec::new();
        for entry in git::ask(directory, &["ls-tree", "-r", "-z", commit])?.fields() {
            let tab = entry.iter().position(|byte| *byte == b'\t').context("git ls-tree gave an unknown answer")?;
            let (about, name) = (String::from_utf8_lossy(&entry[..tab]), git::path(&entry[tab + 1..]));
            let path = prefix.join(&name);
            let path = self.renamed.get(&path).cloned().unwrap_or(path);
            if !stays_inside(&path) || self.only.as_ref().is_some_and(|only| *only != path) {
                continue;
            }
            match about.split(' ').collect::<Vec<_>>()[..] {
                [mode, "blob", object] if mode != "120000" => blobs.push((object.to_owned(), path)),
                [_, "commit", pinned] if directory.join(&name).join(".git").exists() => {
                    self.tree(&directory.join(&name), pinned, &path).with_context(|| {
                        format!("--base needs commit {pinned:.12} of the submodule {}: fetch it there", path.display())
                    })?;
                }
                _ => {}
            }
        }
        self.blobs(directory, blobs)
    }

    fn blobs(&mut self, directory: &Path, blobs: Vec<(String, PathBuf)>) -> Result<()> {
        let mut git = git::command(directory, &["cat-file", "--batch"]);
        let mut child = git.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("cannot run git")?;
        let (mut requests, answers) = child.stdin.take().zip(child.stdout.take()).context("cannot talk to git")?;
        let mut answers = BufReader::new(answers);
        for (object, path) in blobs {
            requests.write_all(format!("{object}\n").as_bytes())?;
            let mut header = String::new();
            answers.read_line(&mut header)?;
            let missing = || format!("git lacks the earlier content of {}: run `git fetch --refetch`", path.display());
            let size = header.split_whitespace().nth(2).and_then(|size| size.parse().ok()).with_context(missing)?;
            let copied = io::copy(&mut (&mut answers).take(size), &mut create_file(&self.root.join(&path))?)?;
            ensure!(copied == size, missing());
            answers.read_line(&mut header)?;
            self.files.push(path);
        }
        drop(requests);
        child.wait()?;
        Ok(())
    }
}
