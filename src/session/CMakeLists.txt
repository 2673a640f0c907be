tine_folder(session USES tine_interchange)
