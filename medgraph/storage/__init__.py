"""What a workspace keeps on disk: its folder, runs, classifiers, backups and migrations."""
