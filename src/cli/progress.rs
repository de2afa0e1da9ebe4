//! Progress bars, which show only on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub fn bar(task: &str, length: u64) -> ProgressBar {
    styled(ProgressBar::new(length), task, "{prefix} {wide_bar} {percent}%, {eta} left")
}

pub fn spinner(task: &str) -> ProgressBar {
    let spinner = styled(ProgressBar::new_spinner(), task, "{spinner} {prefix} ({elapsed}) {wide_msg}");
    spinner.enable_steady_tick(std::time::Duration::from_millis(200));
    spinner
}

fn styled(bar: ProgressBar, task: &str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.with_style(style).with_prefix(task.to_owned()).with_finish(ProgressFinish::AndClear)
}
