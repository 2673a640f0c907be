tine_folder(unwind USES tine_trace)
