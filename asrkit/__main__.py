from asrkit.cli import main

main(prog_name="asrkit")
