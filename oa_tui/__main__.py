from oa_tui.main import main

main()
