//! One line on stderr that says what is going on. Only a terminal gets it.

use std::{fmt::Display, time::Duration};

use compliance_core::text::single_line;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output;

/// Dropping it clears the line.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    pub(crate) fn start(doing: impl Display) -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3}  {wide_msg}").expect("a valid template");
        let progress = Self(ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear));
        if !progress.0.is_hidden() {
            progress.0.enable_steady_tick(Duration::from_millis(120));
        }
        progress.say(doing);
        progress
    }

    pub(crate) fn say(&self, doing: impl Display) {
        self.0.set_message(single_line(&doing.to_string()).into_owned());
    }

    /// A remark that stays, on any stderr.
    pub(crate) fn note(&self, text: impl Display) {
        self.0.suspend(|| output::note(text));
    }
}
