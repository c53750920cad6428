//! Opens the SQLite file of a memory, a journal or the lens, making it if need be.

use std::fs;
use std::io::ErrorKind::AlreadyExists;
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

pub type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A kind of file.
pub struct Format {
    pub application_id: [u8; 4],
    pub version: i32,
    /// Makes the tables of a new file.
    pub schema: &'static str,
}

/// How long another process may hold the file.
const PATIENCE: Duration = Duration::from_secs(60);

pub fn open(path: &Path, format: &Format) -> Outcome<Connection> {
    create_private(path)?;
    // No `SQLITE_OPEN_URI`: a path is only a path.
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut db = Connection::open_with_flags(path, flags)?;
    db.busy_timeout(PATIENCE)?;
    db.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON",
    )?;
    if is_blank(&db, format)? {
        use_write_ahead_log(&db)?;
        let making = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if is_blank(&making, format)? {
            making.execute_batch(format.schema)?;
            making.pragma_update(
                None,
                "application_id",
                i32::from_be_bytes(format.application_id),
            )?;
            making.pragma_update(None, "user_version", format.version)?;
        }
        making.commit()?;
    }
    Ok(db)
}

/// Makes an empty file that only its owner can read, unless there is a file.
fn create_private(path: &Path) -> std::io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Closing any handle on a file drops the process's locks on it. So an existing file is never
    // opened here, and a new one is closed before another thread can give it to SQLite.
    static CREATING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = crate::memory::lock(&CREATING);
    match options.write(true).create_new(true).open(path).map(drop) {
        Err(error) if error.kind() != AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// Whether the database has nothing in it yet. One that is not ours to use is an error.
fn is_blank(db: &Connection, format: &Format) -> Outcome<bool> {
    let header = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                  FROM pragma_application_id, pragma_user_version";
    match db.query_row(header, [], |row| <(i32, i32, i64)>::try_from(row))? {
        (0, 0, 0) => Ok(true),
        (id, ..) if id.to_be_bytes() != format.application_id => {
            Err("it is the database of another program, or for another purpose".into())
        }
        (_, version, _) if version == format.version => Ok(false),
        (_, version, _) => Err(format!(
            "it has format version {version}, and this release of AXON reads only version {}",
            format.version
        )
        .into()),
    }
}

/// SQLite does not wait for this change as it does for others, and two processes may race to it.
fn use_write_ahead_log(db: &Connection) -> rusqlite::Result<()> {
    let started = Instant::now();
    loop {
        match db.pragma_update(None, "journal_mode", "WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && started.elapsed() < PATIENCE =>
            {
                std::thread::sleep(Duration::from_millis(5));
            }
            outcome => return outcome,
        }
    }
}
