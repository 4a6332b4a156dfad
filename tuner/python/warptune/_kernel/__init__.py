"""The parts of warptune.Kernel. They only translate: the libraries do all tuning, lookup and launching.

- A Definition says what the kernel's arguments are, and gives the spec for a call. A SourceDefinition
  builds that spec from the kernel's signature, and a SpecDefinition has it already.
- A Call holds the checked arguments of one call, with the dimensions and labels that follow from them.
- A Rule evaluates the grids and constraints that are Python functions.
- A Tuner runs libwarptune_tune on a Call. It gets expected outputs from reference.py, and returns a Result.
- A Dispatcher launches a Call. It decides what to do at a size that has no stored winner.
- RepeatedCalls lets the compiled extension repeat a launch without any of the above.
- torch_op.py is the custom op that torch.compile traces.
"""
