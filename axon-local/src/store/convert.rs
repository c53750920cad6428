//! Safetensors to quantised tensors.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use axon_runtime::model::ModelError;
use candle_core::Device;
use candle_core::safetensors::MmapedSafetensors;
use serde::Deserialize;

use super::{Contents, Description, Wanted, go_on, progress, read_text};
use crate::OrFault;
use crate::llama::quantise;

/// The file that lists the others, in a model that has several.
pub const INDEX: &str = "model.safetensors.index.json";

/// The names of the files that hold a folder's weights.
pub fn weight_files(folder: &Path) -> Result<BTreeSet<String>, ModelError> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: HashMap<String, String>,
    }
    if !folder.join(INDEX).exists() {
        return Ok(["model.safetensors".to_owned()].into());
    }
    let doing = format!("cannot read {INDEX}");
    let index: Index = serde_json::from_str(&read_text(&folder.join(INDEX))?).or_setup(&doing)?;
    let files: BTreeSet<_> = index.weight_map.into_values().collect();
    match files.iter().find(|file| !super::hub::is_plain_name(file)) {
        Some(file) => Err(format!("`{file}` is not a plain file name")).or_setup(doing),
        None => Ok(files),
    }
}

pub(super) fn quantise_folder(
    folder: &Path,
    wanted: Wanted,
) -> Result<Contents<Description>, ModelError> {
    const DOING: &str = "cannot read the safetensors weights";
    let description = Description::read(folder)?;
    let (config, ..) = description.parse()?;
    let files: Vec<_> = weight_files(folder)?.iter().map(|file| folder.join(file)).collect();
    // SAFETY: the files must not change while they are mapped. Downloaded ones are under the
    // cache's lock; a user's own are mapped for these seconds only, and are only read.
    let weights = unsafe { MmapedSafetensors::multi(&files) }.or_setup(DOING)?;

    let bytes = weights.tensors().iter().map(|(_, view)| view.data().len() as u64).sum();
    let bar = progress::bar("Quantising the model to 8 bits (once)", bytes);
    let mut tensors = HashMap::new();
    for (name, dims) in config.tensors() {
        go_on(wanted)?;
        let tensor = weights.load(&name, &Device::Cpu).or_setup(DOING)?;
        if tensor.dims() != dims || !tensor.dtype().is_float() {
            let problem = format!("{name} is {tensor:?}, but config.json implies floats {dims:?}");
            return Err(problem).or_setup(DOING);
        }
        tensors.insert(name, quantise(&tensor).or_setup("cannot quantise the weights")?);
        bar.inc((tensor.elem_count() * tensor.dtype().size_in_bytes()) as u64);
    }
    Ok(Contents { description, tensors })
}
