warptune_library(model warptune_expr)
