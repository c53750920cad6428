"""Rewrites a SmolLM2 model from AXON's cache for llama.cpp, with the very same quantised weights.

Usage: to_gguf.py CACHED.q8 OUT.gguf
"""

import json
import sys
from typing import Any

import gguf


def write_shape(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    out.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])


def write_tokenizer(out: gguf.GGUFWriter, tokenizer: dict[str, Any], chat: dict[str, Any]) -> None:
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.__getitem__)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([kinds.CONTROL if token in special else kinds.NORMAL for token in tokens])
    out.add_token_merges(tokenizer["model"]["merges"])
    out.add_bos_token_id(ids[chat["bos_token"]])
    out.add_eos_token_id(ids[chat["eos_token"]])
    out.add_add_bos_token(False)
    out.add_chat_template(chat["chat_template"])


def write_tensors(out: gguf.GGUFWriter, cached: gguf.GGUFReader, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for tensor in cached.tensors:
        rows = tensor.data
        if tensor.name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring dimensions of a head, where we rotate its two halves.
            rows = rows.reshape(-1, 2, half_head, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)
        name = names.get_name(tensor.name, try_suffixes=[".weight"])
        out.add_tensor(name, rows, raw_dtype=tensor.tensor_type)


def main(source: str, target: str) -> None:
    cached = gguf.GGUFReader(source)
    files = json.loads(cached.fields["axon.description"].contents())
    config = json.loads(files["config"])
    out = gguf.GGUFWriter(target, "llama")
    write_shape(out, config)
    write_tokenizer(out, json.loads(files["tokenizer"]), json.loads(files["tokenizer_config"]))
    write_tensors(out, cached, config)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
