"""Convert a SmolLM2 checkpoint (bf16 safetensors) to GGUF with 8-bit weights, without torch.

usage: to_gguf.py REPOSITORY OUT.gguf    Needs gguf and huggingface_hub.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

WEIGHTS = gguf.GGMLQuantizationType.Q8_0


def add_architecture(writer, config):
    heads = config["num_attention_heads"]
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer, config, tokenizer, chat_template):
    model, kinds = tokenizer["model"], gguf.TokenType
    tokens = sorted(model["vocab"], key=model["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if t in special else kinds.NORMAL for t in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in model["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat_template)


def tensors(path):
    """Each tensor of a safetensors file: an 8-byte length, a JSON index, then the data."""
    raw = np.memmap(path, np.uint8, "r")
    start = 8 + int(raw[:8].view("<u8")[0])
    index = json.loads(bytes(raw[8:start]))
    index.pop("__metadata__", None)
    for name, entry in index.items():
        if entry["dtype"] != "BF16":
            sys.exit(f"{name} is {entry['dtype']}; only BF16 can be converted")
        low, high = entry["data_offsets"]
        halves = np.array(raw[start + low : start + high]).view("<u2")
        # A bfloat16 is the upper half of a float32.
        yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def add_weights(writer, config, path):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, values in tensors(path):
        if heads := rotary.get(name.split(".")[-2]):  # llama.cpp interleaves the rotary halves
            shape = values.shape
            values = values.reshape(heads, 2, -1, shape[1]).swapaxes(1, 2).reshape(shape)
        renamed = names.get_name(name, try_suffixes=(".weight",))
        if values.ndim == 1:
            writer.add_tensor(renamed, values)
        else:
            writer.add_tensor(renamed, gguf.quants.quantize(values, WEIGHTS), raw_dtype=WEIGHTS)


def convert(repository, out):
    def document(name):
        return json.loads(Path(hf_hub_download(repository, name)).read_text(encoding="utf-8"))

    config, template = document("config.json"), document("tokenizer_config.json")["chat_template"]
    writer = gguf.GGUFWriter(out, "llama")
    writer.add_name(repository.split("/")[-1])
    add_architecture(writer, config)
    add_tokenizer(writer, config, document("tokenizer.json"), template)
    add_weights(writer, config, hf_hub_download(repository, "model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(*sys.argv[1:])
