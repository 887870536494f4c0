"""What a command's file needs in order to declare its flags and print its result."""
