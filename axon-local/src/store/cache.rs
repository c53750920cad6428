//! Quantised models on disk: one file each, a GGUF container followed by its CRC-32.
//!
//! A file appears by a rename, so readers need no lock. Writers hold one that the operating
//! system releases if they are killed.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use axon_runtime::digest::digest_bytes;
use axon_runtime::model::ModelError;
use candle_core::quantized::QTensor;
use candle_core::quantized::gguf_file::{self, Value};
use candle_core::{Context, Device, Error, bail};

use super::{Kind, Wanted, go_on, progress};
use crate::OrFault;

/// It is in the file's name, so that programs with different formats can share the folder.
const FORMAT_VERSION: u32 = 1;

/// All that a model needs to run.
pub struct Contents<K> {
    pub description: K,
    pub tensors: HashMap<String, QTensor>,
}

/// One model's place in the cache.
pub struct Entry {
    folder: PathBuf,
    stem: String,
    /// Which state of the source the file must have been made from.
    stamp: String,
}

impl Entry {
    pub fn new(cache_dir: &Path, source: &str, stamp: String) -> Self {
        let name = source.rsplit(['/', '\\']).next().unwrap_or_default();
        let name: String = name.chars().take(48).collect();
        let hash = &digest_bytes(source.as_bytes())[..12];
        let stem = format!("{name}-{hash}.v{FORMAT_VERSION}");
        Self { folder: cache_dir.join("models"), stem, stamp }
    }

    /// A folder for the maker's use, which is removed once the entry is written.
    pub fn scratch(&self) -> PathBuf {
        self.path("download")
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.stem))
    }

    pub fn get_or_make<K: Kind>(
        &self,
        wanted: Wanted,
        make: impl FnOnce(Wanted) -> Result<Contents<K>, ModelError>,
    ) -> Result<Contents<K>, ModelError> {
        if let Ok(Some(contents)) = self.read() {
            return Ok(contents);
        }
        let _lock = self.lock(wanted)?;
        match self.read() {
            Ok(Some(contents)) => return Ok(contents),
            Ok(None) => {}
            Err(_) => {
                let path = self.path("q8");
                progress::notice(&format!("{} is damaged; making it again", path.display()));
            }
        }
        let contents = make(wanted)?;
        self.write(&contents).or_setup(self.cannot_write())?;
        let _ = fs::remove_dir_all(self.scratch());
        Ok(contents)
    }

    fn cannot_write(&self) -> String {
        format!("cannot write to {} (AXON_CACHE_DIR moves it)", self.folder.display())
    }

    fn lock(&self, wanted: Wanted) -> Result<File, ModelError> {
        let file = fs::create_dir_all(&self.folder).and_then(|()| File::create(self.path("lock")));
        let file = file.or_setup(self.cannot_write())?;
        let mut waiting = false;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(error).or_setup(self.cannot_write()),
                Err(TryLockError::WouldBlock) => go_on(wanted)?,
            }
            if !std::mem::replace(&mut waiting, true) {
                progress::notice("Waiting for another process to prepare the model");
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// The contents, or `None` if there are none from this state of the source.
    fn read<K: Kind>(&self) -> candle_core::Result<Option<Contents<K>>> {
        let mut file = match File::open(self.path("q8")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        let (length, mut stored) = (file.metadata()?.len().saturating_sub(4), [0; 4]);
        let actual = checksum(&mut file, length)?;
        file.read_exact(&mut stored)?;
        if stored != actual {
            bail!("wrong checksum");
        }

        file.rewind()?;
        let mut file = BufReader::new(file);
        let gguf = gguf_file::Content::read(&mut file)?;
        let text = |key| gguf.metadata.get(key).context("no metadata")?.to_string();
        if *text("axon.stamp")? != self.stamp {
            return Ok(None);
        }
        let description = serde_json::from_str(text("axon.description")?).map_err(Error::wrap)?;
        let tensors = (gguf.tensor_infos.keys())
            .map(|name| Ok((name.clone(), gguf.tensor(&mut file, name, &Device::Cpu)?)))
            .collect::<candle_core::Result<_>>()?;
        Ok(Some(Contents { description, tensors }))
    }

    fn write(&self, contents: &Contents<impl Kind>) -> candle_core::Result<()> {
        let stamp = Value::String(self.stamp.clone());
        let description = serde_json::to_string(&contents.description).map_err(Error::wrap)?;
        let metadata = [("axon.stamp", &stamp), ("axon.description", &Value::String(description))];
        let tensors: Vec<_> = contents.tensors.iter().map(|(k, v)| (k.as_str(), v)).collect();

        let part = self.path("part");
        let mut file =
            File::options().read(true).write(true).create(true).truncate(true).open(&part)?;
        let mut writer = BufWriter::new(&mut file);
        gguf_file::write(&mut writer, &metadata, &tensors)?;
        writer.into_inner().map_err(io::IntoInnerError::into_error)?;
        let length = file.stream_position()?;
        let checksum = checksum(&mut file, length)?;
        file.write_all(&checksum)?;
        file.sync_all()?;
        drop(file);
        Ok(fs::rename(part, self.path("q8"))?)
    }
}

/// The checksum of a file's first `length` bytes. The file is left just past them.
fn checksum(file: &mut File, length: u64) -> io::Result<[u8; 4]> {
    file.rewind()?;
    let mut reader = BufReader::with_capacity(1 << 18, file.take(length));
    let mut hasher = crc32fast::Hasher::new();
    while let bytes @ [_, ..] = reader.fill_buf()? {
        hasher.update(bytes);
        let read = bytes.len();
        reader.consume(read);
    }
    Ok(hasher.finalize().to_le_bytes())
}
