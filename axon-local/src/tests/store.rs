use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use axon_runtime::model::{ModelClient, ModelError, ModelFault};
use serde_json::json;

use super::ask;
use super::tiny::{self, Tiny};
use crate::LocalModel;

async fn reply(model: LocalModel) -> Result<String, ModelError> {
    Ok(model.call(&ask("Go.")).await?.content)
}

fn cached(tiny: &Tiny, extension: &str) -> Vec<PathBuf> {
    let files = fs::read_dir(tiny.cache().join("models")).unwrap().map(|f| f.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|e| e == extension)).collect()
}

/// A hub on the loopback that serves the tiny model, and notes where each download of the weights
/// started. With `flaky`, the first one breaks off halfway.
fn hub(tiny: &Tiny, flaky: bool) -> (impl Fn() -> LocalModel, Arc<Mutex<Vec<usize>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let (folder, downloads) = (tiny.folder(), Arc::new(Mutex::new(Vec::new())));
    let starts = downloads.clone();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let file = head[0].split(' ').nth(1).unwrap().rsplit('/').next().unwrap();
            let range = head.iter().find_map(|line| line.strip_prefix("range: bytes="));
            let start = range.map_or(0, |range| range.trim_end_matches('-').parse().unwrap());
            let (status, body) = match fs::read(folder.join(file)) {
                Ok(body) => (if start > 0 { 206 } else { 200 }, body[start..].to_vec()),
                Err(_) => (404, Vec::new()),
            };
            let mut sent = body.len();
            if file.ends_with(".safetensors") {
                let mut starts = starts.lock().unwrap();
                sent /= if flaky && starts.is_empty() { 2 } else { 1 };
                starts.push(start);
            }
            let length = body.len();
            write!(stream, "HTTP/1.1 {status} -\r\nconnection: close\r\n").unwrap();
            write!(stream, "content-length: {length}\r\n\r\n").unwrap();
            stream.write_all(&body[..sent]).unwrap();
        }
    });
    let client = move || {
        let mut model = LocalModel::new(format!("us/tiny@{}", "a".repeat(40)));
        (model.store.hub.endpoint, model.store.hub.token) = (endpoint.clone(), None);
        model.with_cache_dir(tiny.cache())
    };
    (client, downloads)
}

#[tokio::test]
async fn rivals_download_once_and_then_need_no_hub() {
    let tiny = Tiny::new();
    let (client, downloads) = hub(&tiny, false);
    let (first, second) = tokio::join!(reply(client()), reply(client()));
    assert_eq!(first.as_ref().unwrap(), &second.unwrap());
    fs::remove_dir_all(tiny.folder()).unwrap();
    assert_eq!(reply(client()).await, first);
    assert_eq!(*downloads.lock().unwrap(), [0]);
    assert!(cached(&tiny, "download").is_empty());
}

#[tokio::test]
async fn a_broken_download_goes_on_from_where_it_stopped() {
    let tiny = Tiny::new();
    let (client, downloads) = hub(&tiny, true);
    let model = client();
    assert_eq!(reply(model.clone()).await.unwrap_err().fault, ModelFault::Unavailable);
    assert_eq!(reply(model).await.unwrap(), reply(tiny.client()).await.unwrap());
    assert!(matches!(downloads.lock().unwrap()[..], [0, (1000..)]));
}

#[tokio::test]
async fn a_damaged_cache_is_made_again() {
    let tiny = Tiny::new();
    let expected = reply(tiny.client()).await.unwrap();
    let path = cached(&tiny, "q8").remove(0);
    let mut flipped = fs::read(&path).unwrap();
    let middle = flipped.len() / 2;
    flipped[middle] ^= 1;
    for damaged in [&flipped[..], &flipped[..middle], &[]] {
        fs::write(&path, damaged).unwrap();
        fs::write(path.with_extension("part"), "left by a killed process").unwrap();
        assert_eq!(reply(tiny.client()).await.unwrap(), expected);
        assert_ne!(fs::read(&path).unwrap(), damaged);
    }
}

#[tokio::test]
async fn new_weights_in_a_folder_replace_the_cached_ones() {
    let tiny = Tiny::new();
    let before = reply(tiny.client()).await.unwrap();
    tiny.write_weights(2);
    assert_ne!(reply(tiny.client()).await.unwrap(), before);
    assert_eq!(cached(&tiny, "q8").len(), 1);
}

#[tokio::test]
async fn weights_may_be_in_several_files() {
    let tiny = Tiny::new();
    let expected = reply(tiny.client()).await.unwrap();
    fs::remove_file(tiny.folder().join("model.safetensors")).unwrap();
    let mut index = json!({});
    for (name, tensor) in tiny::weights(1) {
        let file = format!("{name}.safetensors");
        tensor.save_safetensors(&name, tiny.folder().join(&file)).unwrap();
        index["weight_map"][name] = file.into();
    }
    tiny.write("model.safetensors.index.json", &index);
    assert_eq!(reply(tiny.client()).await.unwrap(), expected);
}

#[tokio::test]
async fn a_model_that_cannot_run_is_refused_with_the_cause_before_its_weights_are_fetched() {
    let config = |key: &str, value| {
        let mut config = tiny::config();
        config[key] = value;
        ("config.json", config)
    };
    for ((file, json), cause) in [
        (config("model_type", json!("gemma")), "architecture \"gemma\""),
        (config("rope_scaling", json!({ "factor": 8 })), "rope_scaling"),
        (config("num_key_value_heads", json!(0)), "key heads"),
        (("tokenizer_config.json", json!({ "chat_template": "[INST]" })), "chat template"),
    ] {
        let tiny = Tiny::new();
        tiny.write(file, &json);
        let (client, downloads) = hub(&tiny, false);
        let error = reply(client()).await.unwrap_err();
        assert_eq!(error.fault, ModelFault::Unsupported);
        assert!(error.message.contains(cause), "{error}");
        assert!(downloads.lock().unwrap().is_empty());
    }
}

#[tokio::test]
async fn a_missing_folder_is_not_taken_for_a_name_on_the_hub() {
    let tiny = Tiny::new();
    for name in ["./models/mine", "../mine", "mine", "a/b/c", "a/b?c"] {
        let mut model = LocalModel::new(name).with_cache_dir(tiny.cache());
        model.store.hub = hub(&tiny, false).0().store.hub;
        let error = reply(model).await.unwrap_err();
        assert!(error.message.contains("no such folder: nor is it a name"), "{error}");
    }
}
