# @package _group_
# fairseq-hydra-train --config-dir examples/hydra --config-name train task.data=DATA checkpoint.save_dir=RUN

common:
  user_dir: fairseq_t2t
task:
  _name: e2e_nlg
  data: ???
model:
  _name: lstm_copy
checkpoint:
  save_dir: ???
hydra:
  run:
    dir: .
  output_subdir: null
