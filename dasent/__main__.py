from dasent.cli.main import main

main()
