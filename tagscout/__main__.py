from tagscout.cli import main

main()
