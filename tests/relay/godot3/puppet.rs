//! Headless Godot, driven by expressions.

use std::io::Write;
use std::net::{Shutdown, TcpStream};
use std::process::Command;
use std::time::Instant;
use std::{env, thread};

use super::scripted::Listener;
use crate::support::{PATIENCE, Process, in_repository};

/// A process running `clients/godot3/tests/puppet.gd`. Any error that it prints fails the test.
pub struct Godot {
    process: Process,
    control: TcpStream,
    /// Signals not yet looked at, oldest first.
    signals: Vec<String>,
}

impl Godot {
    pub fn start() -> Self {
        let listener = Listener::new();
        let mut command = Command::new(env::var("GODOT3").unwrap_or("godot3-server".into()));
        command.args(["--path", &in_repository("clients/godot3"), "--script", "tests/puppet.gd"]);
        command.env("PUPPET_PORT", listener.port().to_string());
        let mut process = Process::spawn(command);
        process.wait_for_line("puppet started");
        // While starting, the engine complains of its surroundings, such as the locale.
        let startup = std::mem::take(&mut process.lines);
        assert!(!startup.concat().contains("SCRIPT ERROR"), "{startup:#?}");
        Self { process, control: listener.accept(), signals: Vec::new() }
    }

    pub fn joining(port: u16, name: &str) -> Self {
        let mut godot = Self::start();
        godot.join(port, name);
        godot
    }

    pub fn joined(port: u16, name: &str) -> Self {
        let mut godot = Self::joining(port, name);
        godot.expect("joined");
        godot
    }

    pub fn join(&mut self, port: u16, name: &str) {
        self.eval(&format!("client.join('127.0.0.1', {port}, '{name}')"));
    }

    pub fn set(&mut self, property: &str, value: f64) {
        self.eval(&format!("client.set('{property}', {value})"));
    }

    pub fn eval(&mut self, expression: &str) -> String {
        let line = format!("{}\n", expression.replace('\'', "\""));
        self.control.write_all(line.as_bytes()).unwrap();
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(value) = self.read_line(deadline) {
                return value;
            }
        }
    }

    /// The details of the very next signal, which must start with `start`.
    #[track_caller]
    pub fn expect(&mut self, start: &str) -> String {
        let signal = self.next_signal(Instant::now() + PATIENCE);
        let rest = signal.strip_prefix(start);
        rest.unwrap_or_else(|| panic!("expected {start:?}, got {signal:?}")).trim().into()
    }

    /// Waits for these exact signals in any order, and returns the others that came meanwhile.
    pub fn wait_for(&mut self, wanted: &[&str]) -> Vec<String> {
        let (mut wanted, mut others) = (wanted.to_vec(), Vec::new());
        let deadline = Instant::now() + PATIENCE;
        while !wanted.is_empty() {
            let signal = self.next_signal(deadline);
            match wanted.iter().position(|text| *text == signal) {
                Some(index) => _ = wanted.remove(index),
                None => others.push(signal),
            }
        }
        others
    }

    pub fn next_signal(&mut self, deadline: Instant) -> String {
        while self.signals.is_empty() {
            self.read_line(deadline);
        }
        self.signals.remove(0)
    }

    /// Returns the line if it is the value of an expression.
    fn read_line(&mut self, deadline: Instant) -> Option<String> {
        assert!(Instant::now() < deadline, "gave up waiting for Godot");
        let line = self.process.wait_for_line("");
        self.process.lines.clear();
        println!("{line:.200}");
        assert_no_error(&line);
        self.signals.extend(line.strip_prefix("> ").map(String::from));
        line.strip_prefix("= ").map(String::from)
    }
}

impl Drop for Godot {
    fn drop(&mut self) {
        if !thread::panicking() {
            self.control.shutdown(Shutdown::Both).unwrap();
            let status = self.process.finish();
            self.process.lines.iter().for_each(|line| assert_no_error(line));
            assert!(status.success(), "{status}");
        }
    }
}

pub fn assert_no_error(line: &str) {
    // The engine reports a failed lookup by itself.
    let is_error = line.contains("ERROR") && !line.contains("getaddrinfo failed");
    assert!(!is_error && !line.contains("Unicode"), "{line}");
}
