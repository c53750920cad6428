//! Picks a token from the network's scores.

use axon_core::ir::Effort;
use axon_runtime::model::ModelRequest;
use llguidance::toktrie::SimpleVob;

/// Greedy, or sampling at a temperature.
pub struct Sampler {
    temperature: Option<f64>,
    seed: u64,
    random: fastrand::Rng,
}

impl Sampler {
    pub fn new(request: &ModelRequest, seed: u64) -> Self {
        let strict = request.effort == Some(Effort::Strict);
        let temperature = request.temperature.filter(|&degrees| degrees > 0.0 && !strict);
        Self { temperature, seed, random: fastrand::Rng::with_seed(seed) }
    }

    /// The seed, if it makes a difference.
    pub fn seed(&self) -> Option<u64> {
        self.temperature.map(|_| self.seed)
    }

    /// One of the allowed tokens, unless none has a score.
    pub fn pick(&mut self, logits: &[f32], allowed: &SimpleVob) -> Option<u32> {
        let mut best = (f64::NEG_INFINITY, None);
        allowed.iter_set_entries(|token| {
            let Some(&logit) = logits.get(token) else { return };
            // The highest score after Gumbel noise is a draw from the softmax.
            let noise = self.temperature.map_or(0.0, |t| -t * (-self.random.f64().ln()).ln());
            let score = f64::from(logit) + noise;
            if score > best.0 {
                best = (score, Some(token as u32));
            }
        });
        best.1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_allowed_tokens_by_their_tempered_probability() {
        let request = ModelRequest { temperature: Some(0.5), ..ModelRequest::default() };
        let mut sampler = Sampler::new(&request, 1);
        let allowed = SimpleVob::from_slice(&[true, false, true]);
        let mut counts = [0; 3];
        for _ in 0..10_000 {
            counts[sampler.pick(&[0.0, 9.0, 2f32.ln()], &allowed).unwrap() as usize] += 1;
        }
        assert_eq!(counts[1], 0);
        assert!((7800..8200).contains(&counts[2]), "{counts:?}");
    }
}
