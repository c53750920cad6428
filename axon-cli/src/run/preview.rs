//! `axon run --dry-run`.

use axon::Executor;
use axon::testing::Script;
use axon_runtime::model::{ModelRequest, Part};

use super::Plan;
use crate::failure::Outcome;
use crate::terminal::{self, BOLD, DIM, count, escaped, one_line};

pub async fn print(plan: &Plan) -> Outcome {
    let never_asked = Executor::new(Script::new());
    let mut prompts = 0_usize;
    for run in &plan.runs {
        let requests = never_asked.preview_run(&plan.program, run, &plan.inputs).await?;
        requests.iter().try_for_each(print_request)?;
        prompts += requests.len();
    }
    terminal::note(format_args!("{DIM}{} · nothing was called{DIM:#}", count(prompts, "prompt")));
    Ok(())
}

fn print_request(request: &ModelRequest) -> Outcome {
    let section = |title: &str, text: &str| {
        terminal::print(format_args!("{DIM}── {title}{DIM:#}\n{}", escaped(text)))
    };
    let name = one_line(&format!("{}.{}", request.flow, request.step));
    terminal::print(format_args!("{BOLD}══ {name}{BOLD:#}"))?;
    for message in &request.messages {
        let parts = message.parts.iter().map(|part| match part {
            Part::Text(text) => text.to_string(),
            Part::Media { name, media, .. } => format!("[{name}: {media:?}]\n"),
            _ => String::new(),
        });
        section(terminal::role(message.role), &parts.collect::<String>())?;
    }
    for tool in &request.tools {
        section(
            "tool",
            &format!("{}: {}\n{}", tool.name, tool.description, tool.parameters.json()),
        )?;
    }
    if let Some(schema) = &request.output_schema {
        section("schema of the reply", &schema.json().to_string())?;
    }
    terminal::print("")
}
