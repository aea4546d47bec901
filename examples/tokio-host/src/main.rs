//! The platform that `roomlet` uses on Windows and macOS, on any system and with a few flags.

mod options;

use std::error::Error;
use std::process::ExitCode;

use roomlet::portable::Server;

fn main() -> ExitCode {
    roomlet::log_to_stderr();
    match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            log::error!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn serve() -> Result<(), Box<dyn Error>> {
    Ok(Server::start(options::from_command_line()?)?.run()?)
}
