"""Writes a llama model of random weights, under a megabyte, to the path given. Each byte is one token."""

import sys

import gguf
import numpy

EMBEDDING, FEED_FORWARD, HEADS = 32, 64, 2
Kind = gguf.TokenType
vocabulary = [
    ("<unk>", Kind.UNKNOWN),
    ("<s>", Kind.CONTROL),
    ("<|im_start|>", Kind.CONTROL),
    ("<|im_end|>", Kind.CONTROL),
    *((f"<0x{byte:02X}>", Kind.BYTE) for byte in range(256)),
]
names = [name for name, _ in vocabulary]

matrices = {
    "token_embd": (len(names), EMBEDDING),
    "output": (len(names), EMBEDDING),
    **{f"blk.0.attn_{part}": (EMBEDDING, EMBEDDING) for part in ("q", "k", "v", "output")},
    **{f"blk.0.ffn_{part}": (FEED_FORWARD, EMBEDDING) for part in ("gate", "up")},
    "blk.0.ffn_down": (EMBEDDING, FEED_FORWARD),
}

model = gguf.GGUFWriter(sys.argv[1], "llama")
for key, value in {
    "context_length": 32768,
    "block_count": 1,
    "embedding_length": EMBEDDING,
    "feed_forward_length": FEED_FORWARD,
    "attention.head_count": HEADS,
}.items():
    model.add_uint32(f"llama.{key}", value)
model.add_layer_norm_rms_eps(1e-5)
model.add_tokenizer_model("llama")
model.add_token_list(names)
model.add_token_types([kind for _, kind in vocabulary])
model.add_bos_token_id(names.index("<s>"))
model.add_eos_token_id(names.index("<|im_end|>"))

random = numpy.random.default_rng(7)
for name, shape in matrices.items():
    model.add_tensor(f"{name}.weight", random.normal(0, 0.02, shape).astype("float32"))
for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
    model.add_tensor(f"{name}.weight", numpy.ones(EMBEDDING, "float32"))

model.write_header_to_file()
model.write_kv_data_to_file()
model.write_tensors_to_file()
model.close()
