use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{Receiver, channel};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rustix::process::{PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::{PATIENCE, wait_until};

/// A child whose output is read line by line, and which is killed when the test ends.
pub struct Process {
    child: Child,
    incoming: Receiver<String>,
    /// Standard output and standard error, as far as they have been waited for.
    pub lines: Vec<String>,
}

impl Process {
    pub fn spawn(mut command: Command) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        let child =
            command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let (sender, incoming) = channel();
        std::thread::spawn(move || {
            let mut lines = BufReader::new(reader).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        Self { child, incoming, lines: Vec::new() }
    }

    /// Leaves the output where `command` sends it.
    pub fn watch(mut command: Command) -> Self {
        Self { child: command.spawn().unwrap(), incoming: channel().1, lines: Vec::new() }
    }

    /// Returns the first line that contains `text`, and waits for it if it has not come.
    #[track_caller]
    pub fn wait_for_line(&mut self, text: &str) -> String {
        for seen in 0.. {
            if seen == self.lines.len() {
                let Ok(line) = self.incoming.recv_timeout(PATIENCE) else { break };
                self.lines.push(line);
            }
            if self.lines[seen].contains(text) {
                return self.lines[seen].clone();
            }
        }
        panic!("no line with {text:?} in {:#?}", self.lines);
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id() as i32), signal).unwrap();
    }

    /// Waits for it to end, and for all of its output.
    pub fn finish(&mut self) -> ExitStatus {
        wait_until("the process ends", || self.child.try_wait().unwrap().is_some());
        self.lines.extend(&self.incoming);
        self.child.wait().unwrap()
    }

    /// Runs `meanwhile` while the process is stopped, so that a relay finds all the input in one round.
    pub fn while_stopped<T>(&self, meanwhile: impl FnOnce() -> T) -> T {
        self.signal(Signal::SIGSTOP);
        wait_until("the process stops", || self.status("State").starts_with('T'));
        let result = meanwhile();
        self.signal(Signal::SIGCONT);
        result
    }

    pub fn proc_path(&self, name: &str) -> String {
        format!("/proc/{}/{name}", self.child.id())
    }

    /// A field of `/proc/PID/status`.
    pub fn status(&self, field: &str) -> String {
        let status = std::fs::read_to_string(self.proc_path("status")).unwrap();
        let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
        value.unwrap().trim().to_owned()
    }

    pub fn peak_memory_kib(&self) -> usize {
        self.status("VmHWM").trim_end_matches(" kB").parse().unwrap()
    }

    /// Returns a copy of the process's own socket at the other end of `stream`.
    pub fn other_end(&self, stream: &TcpStream) -> TcpStream {
        let pid = rustix::process::Pid::from_child(&self.child);
        let process = pidfd_open(pid, PidfdFlags::empty()).unwrap();
        let copies =
            (0..1024).filter_map(|fd| pidfd_getfd(&process, fd, PidfdGetfdFlags::empty()).ok());
        copies
            .map(TcpStream::from)
            .find(|end| end.peer_addr().ok() == stream.local_addr().ok())
            .unwrap()
    }

    pub fn descriptors(&self) -> usize {
        std::fs::read_dir(self.proc_path("fd")).unwrap().count()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.lines.extend(self.incoming.try_iter());
            let last = &self.lines[self.lines.len().saturating_sub(20)..];
            eprintln!("its status is {:?}, and its last lines {last:#?}", self.child.try_wait());
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
