//! Quantised weight matrices.

use std::sync::Arc;

use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::{DType, Device, Module, Result, Tensor};

#[cfg(target_arch = "x86_64")]
use super::{avx2, avx512};

/// The weights of a row that share a scale.
#[cfg(target_arch = "x86_64")]
pub const BLOCK: usize = 32;
/// A block as it is stored: a 16-bit scale, then its weights.
#[cfg(target_arch = "x86_64")]
pub const BLOCK_BYTES: usize = 2 + BLOCK;

/// A tensor as it is stored: a matrix in 8 bits, a vector in full.
pub fn quantise(tensor: &Tensor) -> Result<QTensor> {
    let stored = if tensor.rank() == 1 { GgmlDType::F32 } else { GgmlDType::Q8_0 };
    QTensor::quantize(&tensor.to_dtype(DType::F32)?, stored)
}

/// A weight matrix, in the form that this processor multiplies fastest.
pub enum Linear {
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Matrix),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Matrix),
    Candle(Arc<QTensor>),
}

impl Linear {
    pub fn new(weights: impl Into<Arc<QTensor>>) -> Result<Self> {
        let weights = weights.into();
        #[cfg(target_arch = "x86_64")]
        {
            let (q8, (_, width)) = (weights.data()?, weights.shape().dims2()?);
            let ours = (avx512::Matrix::new(&q8, width).map(Self::Avx512))
                .or_else(|| avx2::Matrix::new(&q8, width).map(Self::Avx2));
            if let Some(ours) = ours {
                return Ok(ours);
            }
        }
        Ok(Self::Candle(weights))
    }

    /// Multiplies each row of `input` by the matrix.
    pub fn apply(&self, input: &[f32]) -> Result<Vec<f32>> {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(matrix) => Ok(matrix.apply(input)),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(matrix) => Ok(matrix.apply(input)),
            Self::Candle(weights) => {
                let (_, width) = weights.shape().dims2()?;
                let input = Tensor::from_slice(input, (input.len() / width, width), &Device::Cpu)?;
                QMatMul::QTensor(weights.clone()).forward(&input)?.flatten_all()?.to_vec1()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kernel_agrees_with_plain_multiplication() -> Result<()> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut matrix = |rows: usize| {
            // The first block is all zeros, which has no scale.
            let values = (0..rows * 96).map(|at| if at < 32 { 0.0 } else { random.f32() - 0.5 });
            Tensor::from_vec(values.collect(), (rows, 96), &Device::Cpu)
        };
        // 64 rows suit every kernel, 48 not AVX-512's, and 21 only candle's.
        for (outputs, inputs) in (1..=13).flat_map(|n| [(64, n), (48, n), (21, n)]) {
            let (weights, input) = (Arc::new(quantise(&matrix(outputs)?)?), matrix(inputs)?);
            let exact = input.matmul(&weights.dequantize(&Device::Cpu)?.t()?)?.flatten_all()?;
            for linear in [Linear::new(weights.clone())?, Linear::Candle(weights)] {
                let most = match linear {
                    #[cfg(target_arch = "x86_64")]
                    Linear::Avx2(_) => 1e-4,
                    _ => 2e-2,
                };
                let ours = linear.apply(&input.flatten_all()?.to_vec1()?)?;
                let errors =
                    (Tensor::new(ours, &Device::Cpu)? - &exact)?.abs()?.to_vec1::<f32>()?;
                assert!(errors.iter().all(|error| *error < most), "{errors:?}");
            }
        }
        Ok(())
    }
}
