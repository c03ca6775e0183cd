"""What any program needs: time, files, retries and progress."""
