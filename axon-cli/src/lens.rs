//! `axon lens`: the beliefs in a text, or in all that an agent's model says.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use axon_lens::proxy::{Error, Proxy, Settings, Token};
use axon_runtime::document;

use crate::failure::{Failure, Outcome};
use crate::{files, signal, terminal};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the beliefs in a text, as a line of JSON each
    Extract {
        /// The text [default: standard input]
        file: Option<PathBuf>,
    },
    /// Stand between an agent and OpenAI or Anthropic, and record the beliefs in each reply
    Serve {
        /// The address to listen on. Beyond loopback, every call needs the proxy token
        #[arg(long, default_value_t = Ipv4Addr::LOCALHOST.into())]
        host: IpAddr,
        /// The port to listen on; 0 takes a free one
        #[arg(long, default_value_t = 8787)]
        port: u16,
        #[command(flatten)]
        data: Data,
    },
    /// Print the token that opens the dashboard and the read API
    Token {
        /// Print the token that agents call with instead
        #[arg(long)]
        proxy: bool,
        #[command(flatten)]
        data: Data,
    },
}

#[derive(clap::Args)]
struct Data {
    /// The SQLite file that holds the sessions and the tokens
    #[arg(long = "data", value_name = "FILE", default_value = ".axon/lens.db")]
    path: PathBuf,
}

pub fn run(args: Args) -> Outcome {
    match args.command {
        Command::Extract { file } => extract(file),
        Command::Serve { host, port, data } => {
            signal::block_on(serve((host, port).into(), &data.path))
        }
        Command::Token { proxy, data } => {
            let token = if proxy { Token::Proxy } else { Token::Read };
            terminal::print(token.value(&settings()?, &data.path)?)
        }
    }
}

fn extract(file: Option<PathBuf>) -> Outcome {
    let text = match file {
        Some(path) => document::read_file(&path)?,
        None => document::read("stdin", files::read_stdin()?)?,
    };
    if text.as_str().is_empty() && text.media().is_some() {
        return Err(Failure::new("that is an image or a PDF with no text to read"));
    }
    axon_lens::extract(text.as_str()).iter().try_for_each(terminal::print_json_line)
}

async fn serve(address: SocketAddr, data: &Path) -> Outcome {
    let stop = signal::interrupt().map_err(Failure::new)?;
    let proxy = Proxy::bind(address, data, settings()?).await?;
    for (token, value) in proxy.new_tokens() {
        terminal::note(format_args!("new {} token: {value}", token.name()));
    }
    let url = format!("http://{}", proxy.address());
    terminal::note(format_args!(
        "for agents: OPENAI_BASE_URL={url}/v1 ANTHROPIC_BASE_URL={url}\n\
         dashboard: {url}/dashboard/ (`axon lens token` prints its token)"
    ));
    terminal::print(url)?;
    proxy.serve(stop).await;
    Ok(())
}

fn settings() -> Result<Settings, Error> {
    Settings::from_variables(|name| std::env::var(name).ok())
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        if matches!(error, Error::Setting(_)) { Self::usage(error) } else { Self::new(error) }
    }
}
