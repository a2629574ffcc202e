//! `argus prompts`

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use argus_engine::Prompts;

use crate::arguments::PromptsCommand;
use crate::environment::Environment;
use crate::exit::{Exit, Failure};
use crate::output;

pub fn run(command: &PromptsCommand, environment: &Environment) -> Result<Exit, Failure> {
    match command {
        PromptsCommand::List => list(environment)?,
        PromptsCommand::Export { folder } => export(folder)?,
    }
    Ok(Exit::Done)
}

fn list(environment: &Environment) -> Result<(), Failure> {
    let own = environment.settings()?.prompts;
    let all = Prompts::built_in().with(&own.personal)?.with(&own.overrides)?;
    let row = |name: &String| {
        let origin = match (own.overrides.contains_key(name), own.personal.contains_key(name)) {
            (true, _) => own.dir.as_deref().unwrap_or("the settings"),
            (false, true) => "~/.config/argus/prompts",
            (false, false) => "built in",
        };
        format!("{name:<28}{origin}\n")
    };
    output::print(&all.0.keys().map(row).collect::<String>())
}

/// A file that is there already may hold someone's edits, so it is kept.
fn export(folder: &Path) -> Result<(), Failure> {
    let mut kept = 0;
    for (name, text) in Prompts::built_in().0 {
        let path = folder.join(format!("{name}.md"));
        kept += usize::from(path.exists());
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(folder))
                .and_then(|()| File::create_new(&path)?.write_all(text.as_bytes()))
        };
        if !path.exists() {
            write().map_err(|error| Failure::usage(format!("cannot write {}: {error}", path.display()), None))?;
        }
    }
    let kept = if kept > 0 { format!(", keeping the {kept} that were there") } else { String::new() };
    output::print(&format!(
        "Exported the prompts to {}{kept}. Delete those that you do not change.\n",
        folder.display()
    ))
}
