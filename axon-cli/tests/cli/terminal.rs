//! What commands do on a terminal.

use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use axon_mock::{Api, Fault, MockServer};
use nix::pty::{Winsize, openpty};

use crate::Folder;
use crate::lease::{self, RUN};

/// A command on a pseudo-terminal.
struct Screen {
    child: Child,
    keyboard: File,
    bytes: Receiver<u8>,
}

impl Screen {
    fn open(folder: &Folder, arguments: &str) -> Self {
        let size = Winsize { ws_row: 24, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 };
        let ends = openpty(&size, None).unwrap();
        let end = || ends.slave.try_clone().unwrap();
        let mut command = folder.command(arguments);
        command.env("TERM", "xterm").env("NO_COLOR", "1").stdin(end()).stdout(end()).stderr(end());
        let (keyboard, (sender, bytes)) = (File::from(ends.master), channel());
        let output = BufReader::new(keyboard.try_clone().unwrap()).bytes();
        std::thread::spawn(move || {
            output.map_while(Result::ok).try_for_each(|byte| sender.send(byte))
        });
        Self { child: command.spawn().unwrap(), keyboard, bytes }
    }

    /// Waits until this text appears.
    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        let (mut shown, deadline) = (Vec::new(), Instant::now() + Duration::from_secs(60));
        while !shown.ends_with(text.as_bytes()) {
            match self.bytes.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(byte) => shown.push(byte),
                Err(_) => panic!("no {text:?} in {:?}", String::from_utf8_lossy(&shown)),
            }
        }
        self
    }

    fn types(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[test]
fn progress_shows_while_a_step_is_still_at_work() {
    let server = MockServer::start(Api::Compat, |request| match request.text() {
        text if text.contains("plenty") => lease::terms(900),
        text if text.contains("Who rents") => lease::terms("plenty"),
        _ => Fault::Stall.into(),
    });
    let folder = lease::folder().on(&server);
    Screen::open(&folder, RUN).shows("↻ Read: attempt 2").shows("✓ Read").shows("s Worry");
}

#[test]
fn the_repl_recalls_an_entry_of_several_lines_in_its_next_session() {
    let folder = Folder::new();
    let (up, prompt) = ("\u{1b}[A", "axon> ");
    (Screen::open(&folder, "repl").shows(prompt))
        .types("flow Six() -> Integer {\rreturn 2 * 3\r}\r")
        .shows("✓ Six");
    (Screen::open(&folder, "repl").shows(prompt).types(up).shows("2 * 3").types("\r"))
        .shows("✓ Six")
        .shows(prompt)
        .types("run Six()\r")
        .shows("6\r\n");
}
