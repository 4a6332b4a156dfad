warptune_tests(model warptune_spec)
