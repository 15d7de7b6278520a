senone_test(commands . senone_tables senone_test_support)
add_dependencies(commands-test senone)
