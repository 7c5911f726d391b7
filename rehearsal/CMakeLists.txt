add_library(adit_rehearsal STATIC practice_pool.cpp stratum_rules.cpp token_rules.cpp ucp_rules.cpp)
target_link_libraries(adit_rehearsal PUBLIC adit_algorithms adit_io)
