use candle_core::{D, DType, Device, Result, Tensor};

use super::tiny::{self, Tiny};
use crate::llama::{Feed, Llama, Sequence, quantise};

fn tokens(count: usize, seed: u64) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| random.u32(..256)).collect()
}

fn feed<'a>(sequence: &'a mut Sequence, tokens: &[u32]) -> Feed<'a> {
    Feed { sequence, tokens: tokens.to_vec(), scored: 1 }
}

fn read(network: &Llama, feeds: &mut [Feed]) -> Vec<f32> {
    network.read(feeds, || true).unwrap().unwrap()
}

/// The tiny network's last logits by the textbook's formulas, in full floats and with no cache.
fn textbook(tokens: &[u32]) -> Result<Vec<f32>> {
    let (weights, cpu, n) = (tiny::weights(1), &Device::Cpu, tokens.len());
    let weight = |name: &str| quantise(&weights[&format!("{name}.weight")])?.dequantize(cpu);
    let linear = |x: &Tensor, name: &str| x.matmul(&weight(name)?.t()?);
    let norm = |x: &Tensor, name: &str| {
        x.broadcast_div(&(x.sqr()?.mean_keepdim(1)? + 1e-5)?.sqrt()?)?.broadcast_mul(&weight(name)?)
    };
    let angle = |i: usize| (i / 32) as f32 * 1000f32.powf(-((i % 16) as f32) / 16.0);
    let angles = Tensor::from_iter((0..n * 32).map(angle), cpu)?.reshape((n, 32))?;
    let rotate = |x: Tensor| {
        let swapped = Tensor::cat(&[x.narrow(1, 16, 16)?.neg()?, x.narrow(1, 0, 16)?], 1)?;
        (x * angles.cos()?)? + (swapped * angles.sin()?)?
    };
    let causal = Tensor::tril2(n, DType::F32, cpu)?;

    let mut x = weight("model.embed_tokens")?.embedding(&Tensor::new(tokens, cpu)?)?;
    for layer in 0..2 {
        let name = |part: &str| format!("model.layers.{layer}.{part}");
        let normed = norm(&x, &name("input_layernorm"))?;
        let head = |part, head: usize| linear(&normed, &name(part))?.narrow(1, head * 32, 32);
        let mut heads = Vec::new();
        for h in 0..4 {
            let query = rotate(head("self_attn.q_proj", h)?)?;
            let key = rotate(head("self_attn.k_proj", h / 2)?)?;
            let scores = ((query.matmul(&key.t()?)? / 32f64.sqrt())?.exp()? * &causal)?;
            let shares = scores.broadcast_div(&scores.sum_keepdim(D::Minus1)?)?;
            heads.push(shares.matmul(&head("self_attn.v_proj", h / 2)?.contiguous()?)?);
        }
        x = (x + linear(&Tensor::cat(&heads, 1)?, &name("self_attn.o_proj"))?)?;
        let normed = norm(&x, &name("post_attention_layernorm"))?;
        let gate = linear(&normed, &name("mlp.gate_proj"))?.silu()?;
        x = (x + linear(
            &(gate * linear(&normed, &name("mlp.up_proj"))?)?,
            &name("mlp.down_proj"),
        )?)?;
    }
    linear(&norm(&x, "model.norm")?, "lm_head")?.get(n - 1)?.to_vec1()
}

#[test]
fn logits_agree_with_the_textbook_formulas() {
    let (network, tokens) = (Tiny::new().load().network, tokens(70, 1));
    let ours = read(&network, &mut [feed(&mut Sequence::default(), &tokens)]);
    let expected = textbook(&tokens).unwrap();
    let error: f32 = ours.iter().zip(&expected).map(|(a, b)| (a - b).powi(2)).sum();
    let size: f32 = expected.iter().map(|b| b * b).sum();
    // What is left is the rounding of activations and of the cache.
    assert!((error / size).sqrt() < 0.05, "{}", (error / size).sqrt());
}

#[test]
fn forking_batching_and_rolling_back_leave_logits_unchanged() {
    let (network, ours, other) = (Tiny::new().load().network, tokens(75, 1), tokens(9, 2));
    let alone = read(&network, &mut [feed(&mut Sequence::default(), &ours)]);

    let mut first = Sequence::default();
    read(&network, &mut [feed(&mut first, &[&ours[..60], &other].concat())]);
    first.truncate(60);
    let mut second = first.clone();
    read(&network, &mut [feed(&mut second, &ours[60..74]), feed(&mut first, &other)]);
    let together = read(&network, &mut [feed(&mut first, &other), feed(&mut second, &ours[74..])]);

    let differences = alone.iter().zip(&together[alone.len()..]).map(|(a, b)| (a - b).abs());
    assert!(differences.fold(0.0, f32::max) < 1e-3);
}

#[test]
fn an_abandoned_pass_leaves_the_sequence_as_it_was() {
    let (network, mut sequence) = (Tiny::new().load().network, Sequence::default());
    let first_layer = std::cell::Cell::new(true);
    let abandoned = network.read(&mut [feed(&mut sequence, &tokens(70, 2))], || first_layer.take());
    assert_eq!(abandoned.unwrap(), None);
    assert_eq!(
        read(&network, &mut [feed(&mut sequence, &[5, 6])]),
        read(&network, &mut [feed(&mut Sequence::default(), &[5, 6])])
    );
}
