rootball_bats(scripts.dependencies dependencies.bats)
