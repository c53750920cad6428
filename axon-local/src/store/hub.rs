//! Downloads from the Hugging Face hub.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;
use std::{env, iter};

use axon_runtime::model::{ModelError, ModelFault};
use axon_runtime::providers::platform_tls;
use indicatif::{DecimalBytes, ProgressBar};
use reqwest::StatusCode;
use reqwest::blocking::Client;
use reqwest::header::RANGE;

use super::{Kind, Wanted, go_on, progress};
use crate::OrFault;

/// The commits that these names mean, so that everyone runs the same weights.
const PINNED: [(&str, &str); 4] = [
    ("HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac"),
    ("HuggingFaceTB/SmolLM2-360M-Instruct", "a10cc1512eabd3dde888204e902eca88bddb4951"),
    ("HuggingFaceTB/SmolLM2-1.7B-Instruct", "31b70e2e869a7173562077fd711b654946d38674"),
    ("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
];

/// Whether a name stays one segment of a path or a URL.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// A model on the hub.
pub struct Repository {
    /// As the user gave it, with any revision.
    pub name: String,
    id: String,
    pub revision: String,
}

impl Repository {
    pub fn parse(name: &str) -> Option<Self> {
        let pinned = PINNED.into_iter().find(|(id, _)| *id == name);
        let (id, revision) = name.split_once('@').or(pinned).unwrap_or((name, "main"));
        let (owner, model) = id.split_once('/')?;
        [owner, model, revision].into_iter().all(is_plain_name).then(|| Self {
            name: name.to_owned(),
            id: id.to_owned(),
            revision: revision.to_owned(),
        })
    }

    fn is_at_commit(&self) -> bool {
        self.revision.len() == 40 && self.revision.chars().all(|c| c.is_ascii_hexdigit())
    }
}

/// A hub's address, and the user's token for it.
#[derive(Clone)]
pub struct Hub {
    pub endpoint: String,
    pub token: Option<String>,
}

impl Hub {
    pub fn from_env() -> Self {
        let var = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let endpoint = var("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned());
        Self { endpoint, token: var("HF_TOKEN") }
    }

    /// Fills `folder` with a model's files, going on from where an earlier download stopped.
    pub fn download<K: Kind>(
        &self,
        repository: &Repository,
        folder: &Path,
        wanted: Wanted,
    ) -> Result<(), ModelError> {
        if !repository.is_at_commit() {
            // A branch may have moved since the earlier download.
            let _ = fs::remove_dir_all(folder);
        }
        fs::create_dir_all(folder).or_setup(format!("cannot create {}", folder.display()))?;
        // For a blocking client, this bounds each read and not the whole download.
        let client = Client::builder().timeout(Duration::from_secs(120));
        let tls = platform_tls().or_setup("cannot set up TLS")?;
        let client = client.tls_backend_preconfigured(tls).build();
        let client = client.or_setup("cannot make an HTTP client")?;
        K::download(&mut Download { hub: self, client, repository, folder, wanted })
    }
}

pub struct Download<'a> {
    hub: &'a Hub,
    client: Client,
    repository: &'a Repository,
    pub folder: &'a Path,
    wanted: Wanted<'a>,
}

impl Download<'_> {
    pub fn require(&mut self, file: &str) -> Result<(), ModelError> {
        (self.fetch(file)?.then_some(()).ok_or(file))
            .or_setup("there is no such folder, and the hub has no such model, or it lacks a file")
    }

    /// Fetches a file, and says whether the hub has it.
    pub fn fetch(&mut self, file: &str) -> Result<bool, ModelError> {
        let (path, part) = (self.folder.join(file), self.folder.join(format!("{file}.part")));
        if path.exists() {
            return Ok(true);
        }
        let Repository { id, revision, .. } = self.repository;
        let endpoint = self.hub.endpoint.trim_end_matches('/');
        let mut request = self.client.get(format!("{endpoint}/{id}/resolve/{revision}/{file}"));
        if let Some(token) = &self.hub.token {
            request = request.bearer_auth(token);
        }
        // Asking for the last byte again keeps the range valid when the part is the whole file.
        let mut have = fs::metadata(&part).map_or(0, |part| part.len().saturating_sub(1));
        if have > 0 {
            request = request.header(RANGE, format!("bytes={have}-"));
        }
        let failed = |error: &dyn std::error::Error| {
            let cause = iter::successors(Some(error), |e| e.source()).last().unwrap_or(error);
            let message = format!("cannot download {file} from {endpoint}: {cause}");
            ModelError::new(ModelFault::Unavailable, message)
        };
        let mut response = request.send().map_err(|error| failed(&error))?;
        match response.status() {
            StatusCode::PARTIAL_CONTENT => {}
            StatusCode::OK => have = 0,
            StatusCode::NOT_FOUND => return Ok(false),
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                return Err("check the name, or set HF_TOKEN if the model is private or gated")
                    .or_setup(format!("there is no such folder, and the hub answered {status}"));
            }
            status => return Err(failed(&io::Error::other(status.to_string()))),
        }

        let size = have + response.content_length().unwrap_or(0);
        let bar = match file.ends_with(".safetensors") {
            true => {
                progress::bar(&format!("Downloading {id} ({}, once)", DecimalBytes(size)), size)
            }
            false => ProgressBar::hidden(),
        };
        bar.set_position(have);
        bar.reset_eta();
        part.parent().map(fs::create_dir_all).transpose().map_err(|error| failed(&error))?;
        let out = File::options().create(true).append(true).open(&part);
        let mut out =
            out.and_then(|out| out.set_len(have).map(|()| out)).map_err(|e| failed(&e))?;
        loop {
            go_on(self.wanted)?;
            match io::copy(&mut (&mut response).take(1 << 18), &mut out) {
                Ok(0) => break,
                Ok(copied) => bar.inc(copied),
                Err(error) => return Err(failed(&error)),
            }
        }
        drop(out);
        fs::rename(part, path).map_err(|error| failed(&error))?;
        Ok(true)
    }
}
