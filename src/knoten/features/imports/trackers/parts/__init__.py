"""What several formats share, or one needs beside its own file."""
