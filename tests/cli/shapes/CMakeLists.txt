rootball_bats(shapes shapes.bats NEEDS rootball-shapes)
