"""What becomes of each flag of `fairseq-train`, `-generate`, `-interactive` and `-validate` under our tasks.

A row names the commands that it holds for by their initials, and the first row that fits is the verdict. The tests
fail on a flag that has none.
"""

from typing import Any

from fairseq.models import ARCH_MODEL_REGISTRY

from fairseq_t2t.errors import InputError
from fairseq_t2t.host.optimisers import PLATEAU
from fairseq_t2t.networks.model import Model
from fairseq_t2t.options import flag

HONOURED = "honoured"
HARMLESS = "harmless"
"""It asks for what happens anyway, or tunes the speed of something that is not used. Any other verdict refuses."""

_LEAVE = "leave it out"
_TRAINING = "only fairseq-train uses it"
_GENERATING = "only fairseq-generate uses it"
_SCORE = "the closing BLEU is the one that validation logs, and `fairseq-t2t score` has other protocols"

_ROWS = [
    # Every command
    ("tgiv", HONOURED, "help data user_dir task cpu fp16 precision max_tokens batch_size"),
    (
        "tgiv",
        HONOURED,
        "max_source_words placeholder_fields target_field ignore_fields passage no_respelling whole_runs",
    ),
    ("tgiv", HONOURED, "headers any_columns"),
    ("tgiv", HONOURED, "no_rerank consensus first_finished copy_unknown collapse_repeats beam lenpen max_len_b"),
    ("tgiv", HONOURED, "no_repeat_ngram_size search_beam search_lenpen search_no_repeat_ngram_size search_max_len_b"),
    ("tgiv", HONOURED, "encoding detokenise backbone steer meaning"),
    ("tgv", HONOURED, "split_seed"),
    ("i", HARMLESS, "split_seed"),
    ("tgv", HONOURED, "no_progress_bar log_interval log_format cache_dir"),
    ("tgv", HONOURED, "num_workers data_buffer_size required_batch_size_multiple"),
    ("tgi", HONOURED, "seed amp checkpoint_suffix"),
    ("tgv", HONOURED, "distributed_world_size distributed_rank"),
    ("tv", HONOURED, "distributed_backend distributed_init_method distributed_port distributed_no_spawn device_id"),
    ("tv", HONOURED, "valid_subset valid_bleu_items coverage_loss"),
    ("giv", HONOURED, "path no_ema require_ema"),
    ("i", HARMLESS, "no_progress_bar log_interval log_format cache_dir"),
    ("i", HARMLESS, "num_workers data_buffer_size required_batch_size_multiple"),
    ("v", HARMLESS, "seed batch_size_valid max_tokens_valid"),
    ("tgiv", HARMLESS, "skip_invalid_size_inputs_valid_test required_seq_len_multiple ignore_unused_valid_subsets"),
    ("tgiv", HARMLESS, "fp16_no_flatten_grads on_cpu_convert_precision all_gather_list_size fast_stat_sync"),
    ("tgiv", HARMLESS, "reset_logging fixed_validation_seed distributed_num_procs"),
    ("t", "give --ema-decay 0 to train with no average", "no_ema"),
    ("t", "it is for opening a checkpoint", "require_ema"),
    ("v", "give --precision", "amp"),
    ("tgiv", "use --precision bfloat16", "bf16 memory_efficient_bf16"),
    ("tgiv", "use --fp16", "memory_efficient_fp16"),
    ("tgiv", "DATA is read as it is, with no preprocessing", "dataset_impl"),
    ("tgiv", "the task has its own tokeniser", "tokenizer bpe post_process"),
    ("giv", "give the option as a flag of its own, such as --max-source-words 512", "model_overrides"),
    ("tgiv", _LEAVE, "tpu profile quantization_config_path use_plasma_view plasma_path suppress_crashes"),
    ("tgiv", _LEAVE, "model_parallel_size checkpoint_shard_count zero_sharding cpu_offload use_sharded_state"),
    ("tgiv", _LEAVE, "no_reshard_after_forward fp32_reduce_scatter not_fsdp_flatten_parameters ddp_comm_hook"),
    ("tgiv", _LEAVE, "slowmo_momentum slowmo_base_algorithm localsgd_frequency nprocs_per_node fix_batches_to_gpus"),
    ("tgiv", _LEAVE, "pipeline_model_parallel pipeline_balance pipeline_devices pipeline_chunks pipeline_checkpoint"),
    ("tgiv", _LEAVE, "pipeline_encoder_balance pipeline_encoder_devices"),
    ("tgiv", _LEAVE, "pipeline_decoder_balance pipeline_decoder_devices"),
    ("tgiv", _LEAVE, "curriculum pad eos unk"),
    ("gi", _LEAVE, "distributed_backend distributed_init_method distributed_port distributed_no_spawn device_id"),
    ("i", _LEAVE, "distributed_world_size distributed_rank"),
    ("gi", "only fairseq-train and fairseq-validate use it", "valid_subset valid_bleu_items coverage_loss"),
    ("tgiv", "name each split in --valid-subset", "combine_valid_subsets"),
    ("tgiv", "--fp16-init-scale sets the first scale of --amp too", "amp_init_scale amp_scale_window"),
    # Generation
    ("gi", HONOURED, "nbest max_len_a min_len unnormalized score_reference print_alignment"),
    ("gi", HONOURED, "sampling sampling_topk sampling_topp temperature"),
    ("g", HONOURED, "gen_subset num_shards shard_id results_path quiet scoring"),
    ("i", HONOURED, "buffer_size input"),
    ("gi", HARMLESS, "sacrebleu no_beamable_mm no_seed_provided"),
    ("g", HARMLESS, "sacrebleu_lowercase"),
    ("g", _SCORE, "sacrebleu_tokenizer sacrebleu_char_level"),
    ("g", "the checkpoint names its architecture", "arch"),
    ("tiv", _GENERATING, "gen_subset num_shards shard_id results_path quiet scoring"),
    ("gi", "--copy-unknown does the same", "replace_unk"),
    ("gi", _LEAVE, "match_source_len no_early_stop unkpen prefix_size constraints lm_path lm_weight eos_token"),
    ("gi", _LEAVE, "diverse_beam_groups diverse_beam_strength diversity_rate retain_dropout retain_dropout_modules"),
    ("gi", _LEAVE, "iter_decode_eos_penalty iter_decode_max_iter iter_decode_force_max_iter iter_decode_with_beam"),
    ("gi", _LEAVE, "iter_decode_with_external_reranker retain_iter_history print_step decoding_format"),
    # Training
    ("t", HARMLESS, "store_ema ema_fp32 write_checkpoints_asynchronously load_checkpoint_on_all_dp_ranks"),
    ("t", HARMLESS, "update_epoch_batch_itr"),
    ("giv", _TRAINING, "write_checkpoints_asynchronously load_checkpoint_on_all_dp_ranks update_epoch_batch_itr"),
    ("t", "the average warms up by itself", "ema_start_update ema_seed_model"),
    ("t", "the average follows every update", "ema_update_freq"),
    ("t", _LEAVE, "use_bmuf fp16_adam_stats anneal_eps"),
    # fairseq's own `lstm` and `transformer`
    ("t", _LEAVE, "adaptive_input adaptive_softmax_cutoff adaptive_softmax_dropout adaptive_softmax_factor"),
    ("t", _LEAVE, "tie_adaptive_weights tie_adaptive_proj encoder_xformers_att_config decoder_xformers_att_config"),
    ("t", _LEAVE, "checkpoint_activations offload_activations min_params_to_wrap char_inputs export"),
    ("t", _LEAVE, "encoder_layers_to_keep decoder_layers_to_keep base_layers base_sublayers base_shuffle"),
    ("t", _LEAVE, "quant_noise_pq quant_noise_pq_block_size quant_noise_scalar"),
    ("t", _LEAVE, "no_cross_attention cross_self_attention"),
    ("t", "--max-source-words and --max-len-b set the limits", "max_source_positions max_target_positions"),
]

_FOR_TRAINING = """
    arch criterion optimizer lr_scheduler lr stop_min_lr clip_norm sentence_avg update_freq skip_remainder_batch
    max_epoch max_update stop_time_hours patience ema_decay force_anneal lr_shrink warmup_updates
    train_subset validate_interval validate_interval_updates validate_after_updates disable_validation
    max_tokens_valid batch_size_valid max_valid_steps grouped_shuffling update_ordered_indices_seed
    save_dir restore_file continue_once finetune_from_model optimizer_overrides
    reset_dataloader reset_lr_scheduler reset_meters reset_optimizer
    save_interval save_interval_updates keep_interval_updates keep_interval_updates_pattern keep_last_epochs
    keep_best_checkpoints no_save no_epoch_checkpoints no_last_checkpoints no_save_optimizer_state
    best_checkpoint_metric maximize_best_checkpoint_metric
    log_file tensorboard_logdir wandb_project azureml_logging aim_repo aim_run_hash empty_cache_freq
    fp16_init_scale fp16_scale_window fp16_scale_tolerance min_loss_scale threshold_loss_scale amp_batch_retries
    ddp_backend bucket_cap_mb find_unused_parameters gradient_as_bucket_view heartbeat_timeout broadcast_buffers
    no_repair vocabulary max_words min_count generate_copied_words swap_rate hide_rate no_forced_copy
    no_blanks supported_only no_ema_warmup clip_value halve_lr_after
"""

_OF_COMPONENTS = """
    weight_decay momentum adam_betas adam_eps use_old_adam adamax_betas adamax_eps no_bias_correction
    adadelta_rho adadelta_eps initial_accumulator
    adafactor_eps clip_threshold decay_rate beta1 scale_parameter relative_step warmup_init
    warmup_init_lr min_lr max_lr t_mult lr_period_updates shrink_min epoch2lr update2lr end_learning_rate power
    total_num_update lr_threshold lr_patience lr_deacy_period lr_decay
    warmup_steps hold_steps decay_steps phase_ratio init_lr_scale final_lr_scale
    dropout encoder_embed_dim decoder_embed_dim encoder_embed_path decoder_embed_path encoder_layers decoder_layers
    encoder_freeze_embed decoder_freeze_embed encoder_hidden_size decoder_hidden_size decoder_out_embed_dim
    encoder_bidirectional decoder_attention share_decoder_input_output_embed share_all_embeddings
    encoder_dropout_in encoder_dropout_out decoder_dropout_in decoder_dropout_out
    activation_fn attention_dropout activation_dropout relu_dropout encoder_layerdrop decoder_layerdrop
    encoder_ffn_embed_dim decoder_ffn_embed_dim encoder_attention_heads decoder_attention_heads decoder_output_dim
    encoder_normalize_before decoder_normalize_before encoder_learned_pos decoder_learned_pos layernorm_embedding
    no_token_positional_embeddings no_scale_embedding no_decoder_final_norm
"""
"""Of fairseq's optimisers, schedulers, `lstm` and `transformer`, which read them themselves."""

_ROWS += [("t", HONOURED, _FOR_TRAINING + _OF_COMPONENTS), ("giv", _TRAINING, _FOR_TRAINING)]

_REFUSED_CHOICES = {
    "optimizer": ("composite", "cpu_adam", "lamb"),
    "lr_scheduler": ("pass_through", PLATEAU),
    "ddp_backend": ("fully_sharded", "slowmo"),
    "scoring": ("bert_score", "meteor", "wer"),
}


def verdict(command: str, name: str) -> str | None:
    """None for a flag that only a plugin knows."""
    return next((said for commands, said, names in _ROWS if command[0] in commands and name in names.split()), None)


def model_options(arch: str | None) -> set[str]:
    """They need no verdict, and a plugin's may share a name with one that is refused for fairseq's `transformer`."""
    model = ARCH_MODEL_REGISTRY.get(arch, object)
    declared = getattr(model, "__dataclass", None) if issubclass(model, Model) else None
    return set(declared.__dataclass_fields__) if declared else set()


def refusal(command: str, name: str) -> str | None:
    """What to do in place of giving this flag, if it is refused."""
    said = verdict(command, name)
    return None if said in (HONOURED, HARMLESS) else said


def check_flag(command: str, name: str, value: Any, default: Any) -> None:
    """A refused flag may still be given at its default, which asks for nothing."""
    if value != default and (cure := refusal(command, name)):
        raise InputError(f"{flag(name)} is not supported by fairseq-{command} for this task; {cure}")
    if value in _REFUSED_CHOICES.get(name, ()):
        raise InputError(f"{flag(name)} {value} is not supported for this task; leave it out or choose another")
