rootball_bats(advice advice.bats NEEDS rootball-cc)
