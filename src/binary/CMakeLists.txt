tine_folder(binary USES tine_trace)
