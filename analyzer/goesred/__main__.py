from goesred.cli import main

main()
