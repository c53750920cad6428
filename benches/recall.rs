//! Times a flow that recalls from a SQLite file of 10,000 and of 100,000 entries, which are
//! notes of 30 words or passages of 150.
//!
//! Each query is embedded by the real model. The entries get random vectors of the same length,
//! which fills the file in seconds and changes nothing: a search reads every vector.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axon::memory::{Embedder, LocalEmbedder, SqliteBackend, TextRole};
use axon::model::async_trait;
use axon::testing::Script;
use axon::{Error, Executor, Inputs, Value};

const WORDS: usize = 30_000;
const QUERIES: usize = 200;

struct RealQueries(LocalEmbedder);

#[async_trait]
impl Embedder for RealQueries {
    async fn model(&self) -> Result<Arc<str>, Error> {
        self.0.model().await
    }

    async fn embed(&self, texts: Vec<String>, role: TextRole) -> Result<Vec<Vec<f32>>, Error> {
        if role == TextRole::Query {
            return self.0.embed(texts, role).await;
        }
        let mut random = fastrand::Rng::with_seed(1);
        Ok(texts.iter().map(|_| (0..384).map(|_| random.f32() - 0.5).collect()).collect())
    }
}

/// Words as common and as rare as a language's: the chance of each falls with its rank.
fn sentence(random: &mut fastrand::Rng, length: usize) -> String {
    let word = |_| format!("{} ", (WORDS as f64).powf(random.f64()) as usize);
    (0..length).map(word).collect()
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (embedder, mut random) = (LocalEmbedder::default(), fastrand::Rng::with_seed(2));
    embedder.model().await?;
    println!(" entries words            first ms   best ms median ms    p95 ms");
    for (size, words) in [(10_000, 30), (100_000, 30), (100_000, 150)] {
        let folder = tempfile::tempdir()?;
        for retrieval in ["hybrid", "semantic", "exact"] {
            let program = axon::compile(&format!(
                "memory Notes {{ store: persistent  retrieval: {retrieval} }}
                 flow Find(query: String) -> List<Chunk> {{ let found = recall(query) from Notes }}"
            ))?;
            let executor = Executor::new(Script::new())
                .with_persistent_memory(SqliteBackend::new(folder.path().join(retrieval)))
                .with_embedder(RealQueries(embedder.clone()));
            let entries = (0..size).map(|_| sentence(&mut random, words).into()).collect();
            executor.memory(&program, "Notes")?.remember(&Value::List(entries)).await?;

            let flow = program.flow("Find").ok_or("no flow")?;
            let mut times = Vec::new();
            for _ in 0..=QUERIES {
                let query = Inputs::new().with_text("query", &sentence(&mut random, 8));
                let started = Instant::now();
                let found = flow.call(query).on(&executor).await?;
                times.push(millis(started.elapsed()));
                assert!(matches!(found, Value::List(chunks) if chunks.len() == 5));
            }
            // The first recall in a process reads the file into its index.
            let first = times.remove(0);
            times.sort_by(f64::total_cmp);
            let [best, median, slow] = [0, 50, 95].map(|rank| times[QUERIES * rank / 100]);
            println!(
                "{size:>8}{words:>6} {retrieval:<9}{first:>10.1}{best:>10.2}{median:>10.2}{slow:>10.2}"
            );
        }
    }
    Ok(())
}
