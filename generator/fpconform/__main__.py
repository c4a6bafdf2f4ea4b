"""`python -m fpconform`."""

from fpconform.cli.main import main

if __name__ == "__main__":
    main()
