use std::io::Write;
use std::process::ExitCode;

use roomlet::{Error, Options, Server};

fn main() -> ExitCode {
    roomlet::log_to_stderr();
    let options = Options::parse(std::env::args_os().skip(1));
    match options.and_then(Server::start).and_then(Server::run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Info(text)) => {
            // A closed pipe, as in `roomlet --help | head`, is no failure.
            let _ = writeln!(std::io::stdout(), "{text}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            log::error!("{error}");
            ExitCode::from(if matches!(error, Error::Usage(_)) { 2 } else { 1 })
        }
    }
}
