from emorag.bot.cli import main

main()
