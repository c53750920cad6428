//! The memory file: restarts, crashes, sharing, and files that are not ours.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use super::*;

fn at(path: impl AsRef<Path>) -> Memory {
    notes(&(Arc::new(SqliteBackend::new(path)) as Backend))
}

/// Runs `killed_writers_lose_nothing_acknowledged` in a process of its own, as a writer.
fn spawn_writer(path: &Path, name: &str) -> Child {
    Command::new(env::current_exe().unwrap())
        .args(["killed_writers_lose_nothing_acknowledged", "--nocapture"])
        .envs([("WRITER_FILE", path.as_os_str()), ("WRITER_NAME", name.as_ref())])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

#[tokio::test]
async fn killed_writers_lose_nothing_acknowledged() {
    if let (Ok(path), Ok(name)) = (env::var("WRITER_FILE"), env::var("WRITER_NAME")) {
        let memory = at(path);
        for n in 0..100_000 {
            let pair = [format!("{name}{n} first"), format!("{name}{n} second")];
            memory.remember(&list(&[&pair[0], &pair[1]])).await.unwrap();
            println!("stored {name}{n}");
        }
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("memory.db");
    let mut acknowledged = Vec::new();
    for round in 1..4 {
        // Two at once, which in the first round race to make the file.
        let writers = ["a", "b"].map(|name| spawn_writer(&path, &format!("{name}{round}x")));
        for mut writer in writers {
            let lines = BufReader::new(writer.stdout.take().unwrap()).lines().map(Result::unwrap);
            let mut stored =
                lines.filter_map(|line| Some(line.split_once("stored ")?.1.to_owned()));
            let before: Vec<_> = stored.by_ref().take(7 * round).collect();
            assert_eq!(before.len(), 7 * round, "the writer failed");
            writer.kill().unwrap();
            writer.wait().unwrap();
            acknowledged.extend(before.into_iter().chain(stored));
        }
        let memory = at(&path);
        for name in &acknowledged {
            assert_eq!(recall(&memory, name).await.len(), 2, "{name}");
        }
        assert_eq!(memory.entries().await.unwrap().len() % 2, 0, "half a write was kept");
    }
}

#[tokio::test]
async fn a_reader_sees_each_change_by_another() {
    let folder = tempfile::tempdir().unwrap();
    let [reader, writer] = [(); 2].map(|()| at(folder.path().join("memory.db")));
    assert_eq!(recall(&reader, "note").await, [""; 0]);
    for text in ["note one", "note two", "note one"] {
        writer.remember(&text.into()).await.unwrap();
        assert_eq!(recall(&reader, "note").await[0], text);
    }
    writer.forget(vec![Entry::new("note one".into(), Standing::Plain).key]).await.unwrap();
    assert_eq!(recall(&reader.clone().with_max_results(1), "note").await, ["note two"]);
    writer.clear().await.unwrap();
    writer.remember(&"note three".into()).await.unwrap();
    assert_eq!(recall(&reader, "note").await, ["note three"]);
}

#[tokio::test]
async fn a_file_that_is_not_ours_is_named_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [newer, foreign, text] = ["newer", "foreign", "text"].map(|name| folder.path().join(name));
    at(&newer).remember(&"note".into()).await.unwrap();
    for (path, sql) in [(&newer, "PRAGMA user_version = 2"), (&foreign, "CREATE TABLE t (x)")] {
        rusqlite::Connection::open(path).unwrap().execute_batch(sql).unwrap();
    }
    fs::write(&text, "Dear diary, this is no database.\n".repeat(20)).unwrap();

    for (path, cause) in
        [(newer, "format version 2"), (foreign, "another program"), (text, "not a database")]
    {
        let before = fs::read(&path).unwrap();
        let error = at(&path).remember(&"note".into()).await.unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains(path.to_str().unwrap()), "{error}");
        assert!(fs::read(&path).unwrap() == before);
    }
}

#[tokio::test]
async fn the_file_is_private_and_cleared_text_leaves_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("memory.db");
    let holds_secret = || memchr::memmem::find(&fs::read(&path).unwrap(), b"swordfish").is_some();
    at(&path).remember(&"the password is swordfish".into()).await.unwrap();
    assert!(holds_secret());
    at(&path).clear().await.unwrap();
    assert!(!holds_secret());
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
}
