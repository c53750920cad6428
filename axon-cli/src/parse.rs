//! `axon parse`.

use std::path::PathBuf;

use axon_core::ir::TypeKind;
use axon_runtime::document::{read_file, read_text};

use crate::failure::{self, Failure, Outcome};
use crate::{files, load, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// The program that declares the type
    file: PathBuf,
    /// The type of the reply, such as Invoice or 'List<Invoice>'
    #[arg(short, long = "type", value_name = "TYPE")]
    ty: String,
    /// A file that the reply may quote
    #[arg(long = "source", value_name = "FILE")]
    sources: Vec<PathBuf>,
}

/// The IR holds only the types in use, so a record of this name is added to use the one asked for.
const HOLDER: &str = "AxonParsedReply";

pub fn run(args: &Args) -> Outcome {
    let text = read_text(&args.file)?;
    let plain = load::compile(&args.file, &text);
    if plain.has_errors() {
        return load::checked(plain).map(drop);
    }
    let extended =
        load::compile(&args.file, &format!("{text}\ntype {HOLDER} {{ value: {} }}", args.ty));
    let holder = extended.program.types.iter().find(|ty| ty.name == HOLDER);
    let is_new = |origin| {
        extended.outline.types.iter().any(|ty| {
            ty.origin == origin
                && ty.name.is_some_and(|name| name.file.0 == 0 && name.range().start > text.len())
        })
    };
    let ty = match holder.map(|holder| &holder.kind) {
        Some(TypeKind::Record(fields))
            if fields.len() == 1
                && !extended.has_errors()
                && !is_new(axon_core::outline::TypeOrigin::Undeclared) =>
        {
            fields[0].ty
        }
        _ => {
            let declared = plain.program.types.iter().zip(&plain.outline.types);
            let names = declared.filter_map(|(ty, outline)| outline.name.map(|_| &*ty.name));
            return Err(Failure::usage(failure::unknown("type", &args.ty, names)));
        }
    };
    let sources = args.sources.iter().map(|path| read_file(path)).collect::<Result<Vec<_>, _>>()?;
    let reply = String::from_utf8(files::read_stdin()?)
        .map_err(|_| Failure::new("the reply is not valid UTF-8"))?;
    let (value, repairs) = load::runnable(extended.program)
        .decode_reply(ty, &reply, &sources)
        .map_err(Failure::new)?;
    repairs.iter().for_each(|repair| terminal::note(format_args!("repaired: {repair}")));
    terminal::print_json(&value)
}
