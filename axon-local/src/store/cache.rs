//! Quantised models on disk: one file each, a GGUF container followed by its CRC-32.
//!
//! A file appears by a rename, so readers need no lock. Writers hold one that the operating
//! system releases if they are killed.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Cursor, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use axon_runtime::digest::digest_bytes;
use axon_runtime::model::ModelError;
use candle_core::quantized::QTensor;
use candle_core::quantized::ggml_file::qtensor_from_ggml;
use candle_core::quantized::gguf_file::{self, Value};
use candle_core::{Context, Device, Error, bail};
use memmap2::Mmap;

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
        let file = match File::open(self.path("q8")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        let mapped = map(&file)?;
        let (bytes, stored) = mapped.split_last_chunk().context("no checksum")?;
        if *stored != checksum(bytes) {
            bail!("wrong checksum");
        }

        let gguf = gguf_file::Content::read(&mut Cursor::new(bytes))?;
        let text = |key| gguf.metadata.get(key).context("no metadata")?.to_string();
        if *text("axon.stamp")? != self.stamp {
            return Ok(None);
        }
        let description = serde_json::from_str(text("axon.description")?).map_err(Error::wrap)?;
        let mut tensors = HashMap::new();
        for (name, info) in &gguf.tensor_infos {
            let (kind, dims) = (info.ggml_dtype, info.shape.dims().to_vec());
            let length = info.shape.elem_count() / kind.block_size() * kind.type_size();
            let start = gguf.tensor_data_offset.saturating_add(info.offset) as usize;
            let data = bytes.get(start..).and_then(|rest| rest.get(..length));
            let data = data.filter(|data| data.as_ptr().cast::<f32>().is_aligned());
            let tensor = qtensor_from_ggml(kind, data.context("no tensor")?, dims, &Device::Cpu)?;
            tensors.insert(name.clone(), tensor);
        }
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
        let checksum = checksum(&map(&file)?);
        file.write_all(&checksum)?;
        file.sync_all()?;
        drop(file);
        Ok(fs::rename(part, self.path("q8"))?)
    }
}

fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: a file never changes while it is mapped. One in the cache is only ever replaced by a
    // rename, and one that is being written is under the lock.
    unsafe { Mmap::map(file) }
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    crc32fast::hash(bytes).to_le_bytes()
}
