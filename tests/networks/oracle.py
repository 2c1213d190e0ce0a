"""`lstm_copy`, one example and one equation at a time, in probabilities and in float64. It shares only the weights."""

import torch
from torch import cat, sigmoid, softmax, tanh


def log_likelihood(w, cfg, vocabulary, example):
    """Log P(target | source), for weights `w` by name."""

    def linear(name, x):
        return w[f"{name}.weight"] @ x + w.get(f"{name}.bias", 0)

    def embed(table, word):
        return w[f"{table}.weight"][vocabulary.word_ids.get(word, vocabulary.word_ids["<unk>"])]

    def encode(name, inputs):
        h = c = torch.zeros(cfg.encoder_hidden_size).to(inputs[0])
        for x in inputs:
            if cfg.cell == "lstm":
                from_x = w[f"{name}.weight_ih_l0"] @ x + w[f"{name}.bias_ih_l0"]
                i, f, g, o = (from_x + w[f"{name}.weight_hh_l0"] @ h + w[f"{name}.bias_hh_l0"]).chunk(4)
                c = sigmoid(f) * c + sigmoid(i) * tanh(g)
                h = sigmoid(o) * tanh(c)
            else:
                (h,) = cell(name, x, [h], 0)
            yield h

    def gru(from_x, from_h, h):
        (xr, xz, xn), (hr, hz, hn) = from_x.chunk(3), from_h.chunk(3)
        return (1 - sigmoid(xz + hz)) * tanh(xn + sigmoid(xr + hr) * hn) + sigmoid(xz + hz) * h

    def cell(name, x, state, extra):
        if cfg.cell == "gru":
            return [gru(linear(f"{name}.from_input", x) + extra, linear(f"{name}.from_hidden", state[0]), state[0])]
        i, f, o, g = (linear(f"{name}.gates", cat([x, state[0]])) + extra).chunk(4)
        c = sigmoid(f) * state[1] + sigmoid(i) * tanh(g / 2)
        return [sigmoid(o) * tanh(c), c]

    source, hs, inside = example.words, [], []
    for field, value in zip(example.fields, example.values, strict=True):
        for i, word in enumerate(value):
            sides = {
                "field": vocabulary.label_ids["field"][field],
                "position": i + 1,
                "position_from_end": len(value) - i,
            }
            hs.append(
                cat([embed("embedder.words", word), *(w[f"embedder.features.{k}.weight"][v] for k, v in sides.items())])
            )
            inside.append(i > 0)
    for layer in range(cfg.encoder_layers):
        forward = list(encode(f"encoder.forwards.{layer}", hs))
        backward = list(encode(f"encoder.backwards.{layer}", hs[::-1]))[::-1]
        hs = [cat(pair) for pair in zip(forward, backward, strict=True)]

    chen, shahidi = cfg.step_order == "chen", cfg.step_order == "shahidi"
    start = tanh(linear("decoder.bridge", backward[0] if chen else cat([forward[-1], backward[0]])))
    states = [list(layer.split(cfg.decoder_hidden_size)) for layer in start.chunk(cfg.decoder_layers)]
    context, a = torch.zeros_like(hs[0]), torch.zeros(len(source)).to(start)
    coverage, total, outputs = a, 0, vocabulary.words[: vocabulary.outputs]
    for previous, word in zip(["<s>", *example.targets[0]], [*example.targets[0], "</s>"], strict=True):
        previous = previous if previous in outputs or previous in source else "<unk>"
        x, before = embed("decoder.words", previous), states[-1]
        if shahidi:
            merged = linear("decoder.word_input", x) + linear("decoder.context_input", context)
            states[0] = cell("decoder.cells.0", merged, states[0], 0)
        else:
            states[0] = cell("decoder.cells.0", context, states[0], linear("decoder.word_input", x))
        for layer in range(1, cfg.decoder_layers):
            states[layer] = cell(f"decoder.cells.{layer}", states[layer - 1][0], states[layer], 0)

        query = before[0] if chen else cat(states[-1]) if shahidi else states[-1][0]
        scores = []
        for h, covered in zip(hs, coverage, strict=True):
            z = linear("decoder.attention.query", query) + linear("decoder.attention.key", h)
            z = z + w["decoder.attention.coverage"] * covered if cfg.coverage == "on" else z
            scores.append(w["decoder.attention.v"] / 2 @ tanh(z / 2))
        scores, gate = torch.stack(scores), linear("decoder.word_gate", x)[0]
        if cfg.continuation == "on":
            copied = [float(a[i].detach()) * (source[i] == previous) for i in range(len(source))]
            pending = torch.tensor([inside[i] * copied[i - 1] / (sum(copied) + 0.02) for i in range(len(source))]).to(a)
            scores = scores + pending * cat([linear("decoder.continuation.pull", h) for h in hs])
            gate = gate + w["decoder.continuation.gate"] * pending.sum()
        a = softmax(scores, 0)
        context, coverage = sum(a_i * h for a_i, h in zip(a, hs, strict=True)), coverage + a

        features = cat([states[-1][0], context])
        p_vocab = softmax(linear("head.output", linear("decoder.readout", features)), 0)
        p_gen = sigmoid(gate + linear("decoder.gate", features)[0])
        word = word if word in outputs or word in source else "<unk>"
        generated = p_vocab[outputs.index(word)] if word in outputs else 0
        total = total + torch.log(
            p_gen * generated + (1 - p_gen) * sum(a[i] for i in range(len(source)) if source[i] == word)
        )
    return total
