//! Search by meaning: the cosine of a query's vector with every entry's.

/// Vectors of one length, end to end.
#[derive(Default)]
pub struct Vectors {
    dimensions: usize,
    components: Vec<i8>,
    /// One over the length of each.
    scales: Vec<f32>,
}

impl Vectors {
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    pub fn push(&mut self, vector: &[i8]) {
        self.dimensions = vector.len();
        self.components.extend_from_slice(vector);
        self.scales.push(scale(vector));
    }

    /// Moves each vector down to its new position, and drops those with none.
    pub fn compact(&mut self, moved: &[Option<usize>]) {
        let (width, mut kept) = (self.dimensions, 0);
        for (from, _) in moved.iter().enumerate().filter(|(_, to)| to.is_some()) {
            self.components.copy_within(from * width..(from + 1) * width, kept * width);
            self.scales[kept] = self.scales[from];
            kept += 1;
        }
        self.components.truncate(kept * width);
        self.scales.truncate(kept);
    }

    /// Adds each cosine, if it is positive, to its entry's score.
    pub fn score(&self, query: &[i8], scores: &mut [f32]) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            #[target_feature(enable = "avx2")]
            fn with_avx2(vectors: &Vectors, query: &[i8], scores: &mut [f32]) {
                vectors.add_cosines(query, scores);
            }
            // SAFETY: the processor has AVX2.
            return unsafe { with_avx2(self, query, scores) };
        }
        self.add_cosines(query, scores);
    }

    #[inline(always)]
    fn add_cosines(&self, query: &[i8], scores: &mut [f32]) {
        let query_scale = scale(query);
        let query: Vec<i16> = query.iter().copied().map(i16::from).collect();
        let vectors = self.components.chunks_exact(query.len()).zip(&self.scales);
        for ((vector, scale), score) in vectors.zip(scores) {
            let products = vector.iter().zip(&query).map(|(&a, &b)| i32::from(a) * i32::from(b));
            *score += (products.fold(0, i32::wrapping_add) as f32 * scale * query_scale).max(0.0);
        }
    }
}

fn scale(vector: &[i8]) -> f32 {
    let squares = vector.iter().map(|&x| i32::from(x).pow(2)).fold(0, i32::wrapping_add);
    (squares.max(1) as f32).sqrt().recip()
}
