"""Link files, figures and the methods report."""
