//! AXON: typed flows for language models.
